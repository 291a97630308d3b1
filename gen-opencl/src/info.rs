//! The answer to a `clGet…Info` query.

use opencl_sys::{CL_NAME_VERSION_MAX_NAME_SIZE, CL_VERSION_MINOR_BITS, CL_VERSION_PATCH_BITS, cl_version};

use crate::handle::Raw;

/// The bytes that a query gives, as C lays them out.
#[derive(Default)]
pub struct Info(pub Vec<u8>);

impl Info {
    /// An array.
    pub fn list<T: Into<Self>>(items: impl IntoIterator<Item = T>) -> Self {
        Self(items.into_iter().flat_map(|item| item.into().0).collect())
    }

    /// A string, which need not be Unicode.
    pub fn text(bytes: impl AsRef<[u8]>) -> Self {
        Self([bytes.as_ref(), &[0]].concat())
    }

    /// A `cl_name_version`.
    pub fn named_version(name: &str, version: cl_version) -> Self {
        let mut name = name.as_bytes().to_vec();
        name.resize(CL_NAME_VERSION_MAX_NAME_SIZE, 0);
        Self([&version.to_ne_bytes(), &name[..]].concat())
    }
}

/// `CL_MAKE_VERSION`.
pub const fn version(major: u32, minor: u32) -> cl_version {
    (major << CL_VERSION_MINOR_BITS | minor) << CL_VERSION_PATCH_BITS
}

macro_rules! info_from_numbers {
    ($($ty:ty)*) => {$(
        impl From<$ty> for Info {
            fn from(number: $ty) -> Self {
                Self(number.to_ne_bytes().into())
            }
        }
    )*};
}

info_from_numbers!(i32 u32 u64 isize usize);

impl From<bool> for Info {
    fn from(truth: bool) -> Self {
        u32::from(truth).into()
    }
}

impl From<Raw> for Info {
    fn from(pointer: Raw) -> Self {
        pointer.expose_provenance().into()
    }
}
