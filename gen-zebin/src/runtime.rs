//! What Intel's OpenCL runtime asks of a kernel, beyond what the hardware does.

use alloc::format;

use gen_isa::Target;

use crate::zebin::needs_escape;
use crate::{Error, Kernel};

impl Kernel {
    /// Checks that Intel's OpenCL runtime can launch the kernel on every part of `target`. Other drivers may launch
    /// what it cannot. There is nothing to check on the targets that it does not serve: `ivb`, `hsw` and `chv`.
    ///
    /// # Errors
    /// Says which of the runtime's limits the kernel passes.
    pub fn check_for_intel_runtime(&self, target: Target) -> Result<(), Error> {
        if [Target::IVB, Target::HSW, Target::CHV].contains(&target) {
            return Ok(());
        }
        let fail = |problem| Err(Error::Launch { kernel: self.name.clone(), problem });
        // The runtime has one limit for all kernels, so it counts on the narrowest width (`Device::initializeCaps`).
        let most = 1u64 << (u32::from(target.native_width()) * target.max_threads_per_group()).ilog2();
        let items =
            self.required_group_size.into_iter().flatten().fold(1, |all: u64, one| all.saturating_mul(one.into()));
        if items > most {
            return fail(format!("its groups have {items} work-items, and Intel's runtime allows {most} on {target}"));
        }
        // `Kernel::patchPrivateSurface`.
        let private = u64::from(self.private_bytes) * u64::from(target.thread_id_mask() + 1);
        if private > u32::MAX.into() {
            return fail(format!(
                "its threads take {private} bytes of private memory, and Intel's runtime gives under 4 GiB"
            ));
        }
        if self.name.contains(needs_escape) {
            return fail("Intel's runtime cannot read a name with a quote, a backslash or a control character".into());
        }
        Ok(())
    }
}
