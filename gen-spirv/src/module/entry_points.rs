//! Entry points and their execution modes.

use alloc::string::String;
use alloc::vec::Vec;

use spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, FPFastMathMode};

use super::Module;
use crate::binary::{self, Id, Instruction};
use crate::error::{Error, Result, bad_option, unsupported};

/// A compute entry point.
pub(crate) struct EntryPoint {
    pub(crate) name: String,
    pub(crate) function: Id,
    /// Whether it follows Vulkan's conventions rather than OpenCL's.
    pub(crate) is_shader: bool,
    pub(crate) group_size: Option<[u32; 3]>,
    /// Whether the last groups of a launch may be smaller than the others.
    pub(crate) partial_groups: bool,
    pub(crate) subgroup_width: Option<u32>,
    pub(crate) contract: bool,
    /// Whether it insists on infinities, NaNs and the sign of zero, whatever the options allow.
    pub(crate) keeps_special_values: bool,
    /// Why its execution modes cannot be honoured.
    pub(crate) refusal: Option<Error>,
}

fn allows_contraction(flags: u32) -> bool {
    FPFastMathMode::from_bits_retain(flags).intersects(FPFastMathMode::ALLOW_CONTRACT | FPFastMathMode::FAST)
}

impl Module<'_> {
    pub(super) fn read_entry_point(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let ([model, function], name) = instruction.split()?;
        match ExecutionModel::from_u32(model) {
            Some(model @ (ExecutionModel::Kernel | ExecutionModel::GLCompute)) => self.entry_points.push(EntryPoint {
                name: binary::string(name).into(),
                function,
                is_shader: model == ExecutionModel::GLCompute,
                group_size: None,
                partial_groups: false,
                subgroup_width: None,
                contract: true,
                keeps_special_values: false,
                refusal: None,
            }),
            other => self.other_stage = self.other_stage.or(other),
        }
        Ok(())
    }

    /// Keeps the entry points that are wanted, and gives them their execution modes.
    pub(super) fn finish_entry_points(&mut self) -> Result<()> {
        let mut entry_points = core::mem::take(&mut self.entry_points);
        if entry_points.is_empty() {
            return Err(match self.other_stage {
                Some(stage) => unsupported!("{stage:?} shaders; the module has no compute entry point"),
                None => unsupported!("a module with no kernel"),
            });
        }
        if let Some(wanted) = &self.options.kernel {
            if entry_points.iter().all(|entry| entry.name != *wanted) {
                let names: Vec<&str> = entry_points.iter().map(|entry| entry.name.as_str()).collect();
                return Err(bad_option!("there is no kernel `{wanted}`; the module has `{}`", names.join("`, `")));
            }
            entry_points.retain(|entry| entry.name == *wanted);
        }
        let function_of = |mode: &Instruction<'_>| mode.operands.first().copied();
        self.modes.sort_by_key(function_of);
        let is_group_size = |kind, value| kind == Decoration::BuiltIn && value == BuiltIn::WorkgroupSize as u32;
        let size_constant = self.decorations.find(is_group_size).filter(|&id| self.constant_scalars(id).is_some());
        let is_precise = self.decorations.find(|kind, _| kind == Decoration::NoContraction).is_some();
        // Before `FloatControls2`, a kernel's flags had no say in contraction.
        let withholds_contraction = |kind, flags| kind == Decoration::FPFastMathMode && !allows_contraction(flags);
        let is_precise =
            is_precise || self.has_float_controls && self.decorations.find(withholds_contraction).is_some();
        for entry in &mut entry_points {
            entry.partial_groups = !entry.is_shader && !self.is_opencl_1;
            let mut contracted = None;
            let first = self.modes.partition_point(|mode| function_of(mode) < Some(entry.function));
            let function = Some(entry.function);
            for &mode in self.modes[first..].iter().take_while(|mode| function_of(mode) == function) {
                if let Err(error) = self.apply_mode(entry, &mut contracted, mode) {
                    entry.refusal.get_or_insert(mode.blame(error));
                }
            }
            if let Some([x, y, z]) = size_constant.and_then(|id| self.constant_scalars(id)) {
                entry.group_size = Some([x, y, z].map(|size| size.bits as u32));
            }
            // Once one type has default flags, the others have none.
            entry.contract &= contracted.is_none_or(|widths| self.float_widths & !widths == 0);
            entry.contract = (entry.contract || self.options.forces_contraction()) && !is_precise;
        }
        self.entry_points = entry_points;
        Ok(())
    }

    /// Honours an execution mode, or refuses it. `contracted` gains the width of a type whose products may be fused.
    fn apply_mode(
        &self,
        entry: &mut EntryPoint,
        contracted: &mut Option<u32>,
        instruction: Instruction<'_>,
    ) -> Result<()> {
        use ExecutionMode::*;
        let ([_, number], operands) = instruction.split()?;
        match (ExecutionMode::from_u32(number).ok_or_else(|| unsupported!("execution mode {number}"))?, operands) {
            (LocalSize, &[x, y, z]) => entry.group_size = Some([x, y, z]),
            (LocalSizeId, &[x, y, z]) => {
                let size = |id| self.integer_constant(id).map(|size| size.try_into().unwrap_or(u32::MAX));
                entry.group_size = Some([size(x)?, size(y)?, size(z)?]);
            }
            (SubgroupSize, &[width]) => entry.subgroup_width = Some(width),
            (ContractionOff, _) => entry.contract = false,
            (SignedZeroInfNanPreserve, _) => entry.keeps_special_values = true,
            (FPFastMathDefault, &[ty, flags]) => {
                let is_allowed = allows_contraction(self.integer_constant(flags)? as u32);
                *contracted.get_or_insert(0) |= if is_allowed { self.any_type(ty)?.size as u32 * 8 } else { 0 };
            }
            // What every kernel gets.
            (RoundingModeRTE | FloatingPointModeIEEEINTEL, _) | (DenormPreserve, [16 | 64]) => {}
            (SubgroupUniformControlFlowKHR | MaximallyReconvergesKHR | DerivativeGroupLinearKHR, _) => {}
            // Hints, and promises about the launch.
            (LocalSizeHint | LocalSizeHintId | VecTypeHint | MaxWorkgroupSizeINTEL | MaxWorkDimINTEL, _) => {}
            (NoGlobalOffsetINTEL | NumSIMDWorkitemsINTEL | SchedulerTargetFmaxMhzINTEL, _) => {}
            (MaximumRegistersINTEL | MaximumRegistersIdINTEL | NamedMaximumRegistersINTEL, _) => {}
            (mode @ (DenormPreserve | DenormFlushToZero | FloatingPointModeALTINTEL), [bits])
            | (mode @ (RoundingModeRTZ | RoundingModeRTPINTEL | RoundingModeRTNINTEL), [bits]) => {
                return Err(unsupported!("the execution mode {mode:?} for {bits}-bit floats"));
            }
            (mode, _) => return Err(unsupported!("the execution mode {mode:?}")),
        }
        Ok(())
    }
}
