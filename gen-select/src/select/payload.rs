//! What a thread finds in its registers, and the instructions with which it starts.

use gen_ir::backend::{Property, Provided};
use gen_ir::{Axis, Builtin, Id, Op, Param, ParamKind, Space};
use gen_isa::payload::{self, Content};
use gen_isa::{Arf, Instruction, Opcode, Operand, Options, Type};
use gen_mir as mir;

use super::Selector;
use super::operand::raw_type;
use crate::builder::{Builder, Kind, Value};
use crate::data::segment;
use crate::error::{Error, within};
use crate::kernel::Lowered;
use crate::limits::MAX_PAYLOAD_BYTES;

/// The bits of cr0.0 that keep denormal doubles and halves, and that for floats, as IGC sets them.
const KEEP_OTHER_DENORMALS: u64 = 0x440;
const KEEP_FLOAT_DENORMALS: u64 = 0x80;

/// Tells the function whether it has local ids, which moves the fields, and where its private variables lie.
pub(super) fn start_frame(Lowered { function, frame, usage, .. }: &Lowered, output: &mut mir::Function) {
    output.frame.uses_local_ids = function.ids().any(|id| {
        matches!(function[id].op(), Op::Builtin(Builtin::LocalId(_)) | Op::Lowered(Provided::FirstLocalId(_)))
            && usage.count(id) > 0
    });
    let bytes = (frame.private_bytes * u32::from(output.width())).next_multiple_of(output.target().register_bytes());
    *if frame.private_in_scratch { &mut output.frame.scratch_bytes } else { &mut output.frame.private_bytes } = bytes;
    if frame.keeps_arguments {
        let params = function.kernel().map_or(&[][..], |kernel| &kernel.params);
        (0..).zip(params).for_each(|(index, param)| declare_argument(index, param, output));
    }
}

/// Adds every field through which the code could read a parameter. Images and samplers lie in their tables.
fn declare_argument(index: u32, param: &Param, output: &mut mir::Function) {
    let value = Content::Value { argument: index, start: 0 };
    match param.kind {
        ParamKind::Pointer(Space::Local) => _ = output.field(Content::LocalOffset(index), 4),
        ParamKind::Pointer(_) => {
            output.field(Content::Address(index), if output.target().has_a64() { 8 } else { 4 });
            // A shader's buffer starts at its binding.
            if param.binding.is_none() {
                output.field(Content::SurfaceOffset(index), 4);
            }
        }
        ParamKind::Bytes { size, .. } => _ = output.field(value, size),
        ParamKind::Scalar(ty) => _ = output.field(value, ty.bytes()),
        _ => {}
    }
}

fn property(which: Property) -> payload::Property {
    match which {
        Property::Size(Axis::X) => payload::Property::Width,
        Property::Size(Axis::Y) => payload::Property::Height,
        Property::Size(Axis::Z) => payload::Property::Depth,
        Property::Layers => payload::Property::Layers,
        Property::Order => payload::Property::Order,
        Property::ChannelType => payload::Property::ChannelType,
        Property::Normalized => payload::Property::Normalized,
        Property::Snaps => payload::Property::Snaps,
    }
}

impl Selector<'_> {
    /// Adds the fields that a driver wants whether or not the code reads them.
    pub(super) fn finish_payload(&mut self) -> Result<(), Error> {
        for (param, given) in (0..).zip(self.function.kernel().map_or(&[][..], |kernel| &kernel.params)) {
            if given.kind == ParamKind::Pointer(Space::Local) {
                self.out.declare_field(Content::LocalOffset(param), 4);
            }
        }
        let end = self.out.function().frame.fields.last().map(|last| u64::from(last.offset) + u64::from(last.size));
        within("bytes of arguments", end.unwrap_or(0), MAX_PAYLOAD_BYTES.into()).map(drop)
    }

    pub(super) fn prologue(&mut self) {
        let (function, target) = (self.function, self.out.target);
        let used = |id: &Id| self.usage.count(*id) > 0;
        let flushes = function.kernel().is_some_and(|kernel| kernel.flush_denormals);
        let keeps = |ty: gen_ir::Type| ty.is_float() && !(flushes && ty == gen_ir::Type::F32);
        if target.has_fp16() && function.ids().filter(used).any(|id| keeps(function[id].ty())) {
            let bits = KEEP_OTHER_DENORMALS | if flushes { 0 } else { KEEP_FLOAT_DENORMALS };
            let control = Value::physical(Operand::arf(Arf::CR0, Type::UD).scalar());
            let options = if target.has_software_scoreboard() { Options::NONE } else { Options::SWITCH };
            let or = Instruction::new(Opcode::Or, gen_isa::ExecState::SCALAR).with_options(options);
            self.out.with(|state| state.scalar(), |out| out.emit(or, control, &[control, Value::imm(bits, Type::UW)]));
        }
        let has_local_param = function
            .kernel()
            .is_some_and(|kernel| kernel.params.iter().any(|param| param.kind == ParamKind::Pointer(Space::Local)));
        if target.has_manual_slm_index() && (self.frame.local_bytes > 0 || has_local_param) {
            self.select_local_memory();
        }
        self.reserve_arrays();
        // The leaves that take instructions.
        for id in function.ids() {
            match function[id].op() {
                _ if self.usage.count(id) == 0 => {}
                Op::Builtin(Builtin::Lane) => _ = self.value(id),
                Op::Lowered(
                    Provided::SegmentAddress { .. }
                    | Provided::StringsAddress { .. }
                    | Provided::PrivateStride
                    | Provided::ThreadNumber,
                ) => _ = self.value(id),
                _ => {}
            }
        }
        if !self.arrays.is_empty() {
            self.lane_numbers();
        }
        if self.usage.groups.has_gathers() {
            self.dword_offsets();
        }
        self.share_barrier_payload();
    }

    /// Moves the index of the group's block of local memory from r0.0 bits 27:24 to sr0.1 bits 11:8.
    fn select_local_memory(&mut self) {
        let state = Value::physical(Operand::arf(Arf::SR0, Type::UD).at(1).scalar());
        let [index, kept] = [(); 2].map(|()| self.out.scalar(Type::UD));
        self.out.op(Opcode::And, index, [self.out.header(0).view(Type::UW, 2), Value::imm(0x0F00, Type::UD)]);
        self.out.op(Opcode::And, kept, [state, Value::imm(!0x0F00, Type::UD)]);
        self.out.op(Opcode::Or, kept, [kept, index]);
        self.out.with(|state| state.scalar(), |out| out.mov(state, kept));
    }

    /// Written on first use, which the prologue sees to.
    pub(super) fn lane_numbers(&mut self) -> Value {
        if let Some(lane) = self.lane {
            return lane;
        }
        let width = self.out.width;
        let words = self.out.raw(2 * u32::from(width), Type::UW);
        self.out.with(|state| state.lanes(8, 0).unmasked(), |out| out.mov(words, Value::imm(0x7654_3210, Type::V)));
        for done in [8, 16].into_iter().filter(|&done| done < width) {
            let add = |out: &mut Builder| {
                out.op(Opcode::Add, words.map(|op| op.at(done.into())), [words, Value::imm(done.into(), Type::UW)])
            };
            self.out.with(|state| state.lanes(done, 0).unmasked(), add);
        }
        *self.lane.insert(words.as_kind(Kind::Lanes))
    }

    pub(super) fn leaf(&mut self, id: Id) -> Value {
        let ty = self.function[id].ty();
        let (content, size, index) = match self.function[id].op() {
            Op::Const(bits) => return Value::imm(bits, raw_type(ty)),
            Op::Undef => return Value::imm(0, raw_type(ty)),
            Op::Param(param) => (Content::Value { argument: param, start: 0 }, ty.bytes(), 0),
            Op::BufferSize(param) => (self.buffer_size(param), 4, 0),
            Op::Builtin(Builtin::LocalId(axis)) => {
                return self.out.local_ids(axis as u32).as_kind(if self.is_uniform(id) {
                    Kind::Scalar
                } else {
                    Kind::Lanes
                });
            }
            Op::Builtin(Builtin::GroupId(axis)) => {
                return self.out.header(gen_isa::payload::GROUP_ID_DWORDS[axis as usize]);
            }
            Op::Builtin(Builtin::LocalSize(axis)) => (Content::EnqueuedLocalSize, 12, axis as u32),
            Op::Builtin(Builtin::ActualLocalSize(axis)) => (Content::LocalSize, 12, axis as u32),
            Op::Builtin(Builtin::NumGroups(axis)) => (Content::GroupCount, 12, axis as u32),
            Op::Builtin(Builtin::GlobalSize(axis)) => (Content::GlobalSize, 12, axis as u32),
            Op::Builtin(Builtin::GlobalOffset(axis)) => (Content::GlobalOffset, 12, axis as u32),
            Op::Builtin(Builtin::WorkDim) => (Content::Dimensions, 4, 0),
            Op::Builtin(Builtin::Lane) => return self.lane_numbers(),
            Op::Builtin(Builtin::SubgroupWidth) => return Value::imm(self.out.width.into(), Type::UD),
            Op::Lowered(provided) => match provided {
                Provided::FirstLocalId(axis) => return self.out.local_ids(axis as u32).as_kind(Kind::Scalar),
                Provided::BufferAddress(param) => (Content::Address(param), ty.bytes(), 0),
                Provided::SurfaceOffset(param) => (Content::SurfaceOffset(param), 4, 0),
                Provided::LocalOffset(param) => (Content::LocalOffset(param), 4, 0),
                Provided::PrivateBase => (Content::PrivateBase, ty.bytes(), 0),
                Provided::ThreadState => return self.out.header(5),
                Provided::ThreadNumber => return self.thread_number(),
                Provided::SegmentAddress { constant, high } => {
                    return self.patched(mir::Kind::Address { segment: segment(constant), offset: 0, high });
                }
                Provided::StringsAddress { high } => {
                    return self.patched(mir::Kind::Address { segment: mir::Segment::Strings, offset: 0, high });
                }
                Provided::PrintfBuffer => (Content::PrintfBuffer, ty.bytes(), 0),
                Provided::Property(argument, which) => {
                    (Content::Property { argument, property: property(which) }, 4, 0)
                }
                Provided::PrivateStride => return self.patched(mir::Kind::PrivateStride),
            },
            _ => return self.unexpected(id),
        };
        self.out.field(content, size, raw_type(ty)).map(|op| op.at(index))
    }

    fn thread_number(&mut self) -> Value {
        let (fields, number) = (self.out.target.thread_id_fields(), self.out.scalar(Type::UD));
        self.out.mov(number, 0u32.into());
        for field in fields {
            let (state, part) =
                (Value::physical(Operand::arf(field.register, Type::UD).scalar()), self.out.scalar(Type::UD));
            self.out.op(Opcode::Shr, part, [state, field.shift.into()]);
            self.out.op(Opcode::And, part, [part, ((1u32 << field.bits) - 1).into()]);
            self.out.op(Opcode::Mul, part, [part, (field.weight as u16).into()]);
            self.out.op(Opcode::Add, number, [number, part]);
        }
        number
    }

    /// The hidden argument with a buffer's size.
    fn buffer_size(&mut self, param: u32) -> Content {
        let sizes = &mut self.needs.buffer_sizes;
        let index = sizes.iter().position(|&known| known == param).unwrap_or_else(|| {
            sizes.push(param);
            sizes.len() - 1
        });
        let declared = self.function.kernel().map_or(0, |kernel| kernel.params.len());
        Content::Value { argument: (declared + index) as u32, start: 0 }
    }

    /// A dword that is filled in after selection.
    fn patched(&mut self, kind: mir::Kind) -> Value {
        let dst = self.out.scalar(Type::UD);
        self.out.mov_as(kind, dst, &[0u32.into()]);
        dst
    }
}
