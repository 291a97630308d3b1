//! The checks for mistakes in a kernel's source, as opposed to its machine code.

pub(crate) mod barriers;
pub(crate) mod order;
pub(crate) mod races;

/// A mistake that OpenCL leaves undefined, but that a chip may well survive. [`Simulator::check`] turns each on or off.
///
/// [`Simulator::check`]: crate::Simulator::check
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Check {
    /// Bits that nothing has written decide a branch or an address. It is on by default.
    UndefinedValues,
    /// Only some of a group's work-items reach a barrier. It is on by default.
    DivergentBarriers,
    /// Work-items access the same bytes with no barrier between them. It is off by default, as it is slow.
    Races,
    /// A write lies past the end of a surface, where the hardware drops it. It is off by default, as a shader's bounds
    /// checks may rely on that.
    StrayWrites,
}

/// Which checks are on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Checks {
    pub undefined_values: bool,
    pub divergent_barriers: bool,
    pub races: bool,
    pub stray_writes: bool,
}

impl Checks {
    pub const DEFAULT: Self =
        Self { undefined_values: true, divergent_barriers: true, races: false, stray_writes: false };

    pub fn with(self, check: Check, is_on: bool) -> Self {
        match check {
            Check::UndefinedValues => Self { undefined_values: is_on, ..self },
            Check::DivergentBarriers => Self { divergent_barriers: is_on, ..self },
            Check::StrayWrites => Self { stray_writes: is_on, ..self },
            Check::Races => Self { races: is_on, ..self },
        }
    }
}
