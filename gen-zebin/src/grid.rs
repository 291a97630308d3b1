//! The size of a launch.

use alloc::format;
use alloc::string::String;

use gen_isa::Target;

use crate::Kernel;

/// The size of a work-group that [`Grid`] aims for when left to choose.
const PREFERRED_GROUP_ITEMS: u32 = 256;

/// The work-items of a launch, as OpenCL's NDRange. Axes that are left out have size 1 and offset 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    pub(crate) global: [u32; 3],
    pub(crate) offset: [u32; 3],
    pub(crate) dimensions: u32,
    local: Option<[u32; 3]>,
    /// The most axes that any of the three was given with.
    axes_given: usize,
}

impl Grid {
    /// A launch of `global` work-items in one to three dimensions. Its groups have the kernel's required size, or else
    /// one that divides `global`.
    pub fn new(global: &[u32]) -> Self {
        let dimensions = global.len() as u32;
        Self { global: padded(global, 1), offset: [0; 3], dimensions, local: None, axes_given: global.len() }
    }

    /// Sets the size of a work-group, which must divide the launch's.
    #[must_use]
    pub fn local(self, local: &[u32]) -> Self {
        Self { local: Some(padded(local, 1)), axes_given: self.axes_given.max(local.len()), ..self }
    }

    /// Sets the id of the first work-item.
    #[must_use]
    pub fn offset(self, offset: &[u32]) -> Self {
        Self { offset: padded(offset, 0), axes_given: self.axes_given.max(offset.len()), ..self }
    }

    pub(crate) fn group_size(&self, target: Target, kernel: &Kernel) -> Result<[u32; 3], String> {
        let global = self.global;
        if self.dimensions == 0 || self.axes_given > 3 {
            return Err("a launch has one to three dimensions".into());
        }
        if global.contains(&0) {
            return Err(format!("the global size {global:?} is empty"));
        }
        if (0..3).any(|axis| self.offset[axis].checked_add(global[axis] - 1).is_none()) {
            return Err("a global id would not fit 32 bits".into());
        }
        let most = target.max_threads_per_group() * kernel.simd;
        let size = self.local.or(kernel.required_group_size).unwrap_or_else(|| self.choose_group_size(most));
        if let Some(required) = kernel.required_group_size.filter(|&required| required != size) {
            return Err(format!("it requires groups of {required:?}, not {size:?}"));
        }
        if (0..3).any(|axis| !global[axis].is_multiple_of(size[axis])) {
            return Err(format!("the group size {size:?} does not divide the global size {global:?}"));
        }
        if size.iter().map(|&items| u128::from(items)).product::<u128>() > most.into() {
            return Err(format!("at SIMD{}, a group on {target} has at most {most} items, not {size:?}", kernel.simd));
        }
        Ok(size)
    }

    fn choose_group_size(&self, most: u32) -> [u32; 3] {
        let mut room = most.min(PREFERRED_GROUP_ITEMS);
        self.global.map(|items| {
            let size = (1..=room).rev().find(|&size| items.is_multiple_of(size)).unwrap_or(1);
            room /= size;
            size
        })
    }
}

fn padded(axes: &[u32], rest: u32) -> [u32; 3] {
    [0, 1, 2].map(|axis| axes.get(axis).copied().unwrap_or(rest))
}
