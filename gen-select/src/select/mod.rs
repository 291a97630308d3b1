//! From lowered IR to machine IR.
//!
//! A uniform value lives in a scalar register and is computed once for the thread; any other has an element for each
//! lane; a boolean is a flag. Much needs no instruction: a value may be a *view* of another's register, with another
//! type, stride or sign, which its users read in place. Some instructions are *lazy*: they are written when first
//! needed, which lets a user fold them into its own instruction instead.

mod barrier;
mod blocks;
mod boolean;
mod control;
mod convert;
mod double;
mod float;
mod funnel;
mod image;
mod indirect;
mod integer;
mod intrinsic;
mod matrix;
mod media;
mod memory;
mod operand;
mod payload;
mod qword;
mod send;
mod subgroup;
mod ternary;

use alloc::format;
use alloc::vec::Vec;
use core::num::NonZeroU32;

use cranelift_entity::SecondaryMap;
use gen_ir::analysis::{Cfg, Uniformity};
use gen_ir::{Block, Function, Id, Intrinsic, Op};
use hashbrown::HashMap;

use crate::builder::{Builder, Place, Value};
use crate::error::Error;
use crate::kernel::{Layout, Lowered, Usage};
use crate::lower::Frame;

/// The selector's side tables, which keep their memory from one kernel to the next.
#[derive(Debug, Default)]
pub(crate) struct Tables {
    values: SecondaryMap<Id, Option<Value>>,
    /// Views and constants that have been given registers of their own, and the block that did so.
    materialised: HashMap<Id, (Block, Value)>,
    /// Bytes that also exist as words, and the block from which on they do.
    words: HashMap<Place, (Block, Value)>,
    /// What stands for a value beyond a loop that lanes leave at different times: each lane's last copy.
    escaped: HashMap<Id, Value>,
    /// What the present block gives to each successor's phis.
    arguments: [Vec<Value>; 2],
    /// The copies among those, by their values and by whether they are uniform.
    copied_arguments: HashMap<(Id, bool), Value>,
}

/// What the code turns out to need from its driver.
#[derive(Default)]
pub(crate) struct Needs {
    pub(crate) buffer_sizes: Vec<u32>,
    pub(crate) address_space: bool,
    pub(crate) barrier: bool,
    pub(crate) global_atomics: bool,
    pub(crate) matrix_unit: bool,
}

struct Selector<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    frame: &'a Frame,
    uniformity: &'a Uniformity,
    layout: &'a Layout,
    usage: &'a Usage,
    out: Builder<'a>,
    tables: &'a mut Tables,
    needs: Needs,
    block: Block,
    /// The registers of the frame's arrays, uniform arrays and constant tables.
    arrays: Vec<Value>,
    uniform_arrays: Vec<Value>,
    constant_tables: Vec<Value>,
    /// Each lane's number, as a word.
    lane: Option<Value>,
    /// The offset of each lane's dword in a gather.
    dword_offsets: Option<Value>,
    /// The mask for each count of a funnel shift, and the block that wrote it.
    funnel_masks: [Option<(Block, Value)>; 32],
    /// The lane that the last shuffle read and that shuffle's block, with the lane's offset in a row.
    last_lane_offset: Option<((Id, Block), Value)>,
    /// The address of the last block and the block of code that loaded it, with its header.
    last_block_header: Option<((Id, Block), Value)>,
    /// The last flag of the active lanes, with the block and the position at which it was last used.
    last_active: Option<(Block, usize, Value)>,
    /// The payload of the barrier message, where one serves them all.
    barrier_payload: Option<Value>,
}

/// Writes `kernel` to `output`, which is empty.
pub(crate) fn select(kernel: &Lowered, output: &mut gen_mir::Function, tables: &mut Tables) -> Result<Needs, Error> {
    let Lowered { function, cfg, frame, uniformity, layout, usage, .. } = kernel;
    payload::start_frame(kernel, output);
    tables.values.clear();
    tables.values.resize(function.ids().len());
    tables.materialised.clear();
    tables.words.clear();
    tables.escaped.clear();
    let mut selector = Selector {
        function,
        cfg,
        frame,
        uniformity,
        layout,
        usage,
        out: Builder::new(output),
        tables,
        needs: Needs::default(),
        block: Block::ENTRY,
        arrays: Vec::new(),
        uniform_arrays: Vec::new(),
        constant_tables: Vec::new(),
        lane: None,
        dword_offsets: None,
        funnel_masks: [None; 32],
        last_lane_offset: None,
        last_block_header: None,
        last_active: None,
        barrier_payload: None,
    };
    selector.prologue();
    selector.select_blocks();
    selector.finish_payload()?;
    selector.out.finish().map(|()| selector.needs)
}

impl<'a> Selector<'a> {
    fn line_of(&self, id: Id) -> Option<NonZeroU32> {
        NonZeroU32::new(self.function[id].line()?.number())
    }

    fn select(&mut self, id: Id) {
        let user = self.out.line;
        self.out.line = self.line_of(id).or(user);
        self.select_instruction(id);
        self.out.line = user;
    }

    #[inline]
    fn select_instruction(&mut self, id: Id) {
        let inst = &self.function[id];
        let value = match inst.op() {
            Op::Phi(_) => {
                let param = self.fresh(id);
                self.out.param(param);
                param
            }
            Op::Load(_) | Op::Store(_) => return self.access(id),
            Op::Atomic(how, space) => self.atomic(id, how, space),
            Op::Fence(memory) => return self.fence(memory),
            Op::Barrier(memory) => return self.barrier(memory),
            Op::PtrAdd | Op::Pack => self.wide(id),
            Op::Select => self.choose(id),
            Op::Intrinsic(which, _) if which.takes_image() => return self.image(id, which),
            Op::Intrinsic(which, _) if which.takes_rectangle() => return self.rectangle(id, which),
            Op::Intrinsic(Intrinsic::MatrixMad, _) => return self.matrix_product(id),
            Op::Intrinsic(Intrinsic::Send | Intrinsic::SendRead, _) => return self.raw_send(id),
            Op::Intrinsic(which, _) => self.intrinsic(id, which),
            op if op.is_subgroup() => self.subgroup(id),
            Op::ZExt | Op::SExt | Op::Trunc | Op::Bitcast | Op::Low | Op::High => self.reinterpret(id),
            Op::FConvert | Op::FToS | Op::FToU | Op::SToF | Op::UToF => self.convert(id),
            _ if inst.ty() == gen_ir::Type::Bool => self.boolean(id),
            _ if inst.ty().is_float() => self.float(id),
            _ if inst.ty() == gen_ir::Type::I64 => self.qword(id),
            _ => self.integer(id),
        };
        self.define(id, value);
    }

    #[inline(always)]
    fn define(&mut self, id: Id, value: Value) {
        self.tables.values[id] = Some(value);
        if self.usage.escapes(id) {
            self.keep_for_each_lane(id);
        }
    }

    #[cold]
    fn keep_for_each_lane(&mut self, id: Id) {
        let copy = if self.function[id].ty() == gen_ir::Type::Bool {
            self.flag_to_words(id)
        } else {
            let copy = self.out.vector(operand::raw_type(self.function[id].ty()));
            self.copy_value(copy, id);
            copy
        };
        self.tables.escaped.insert(id, copy);
    }

    fn is_selected(&self, id: Id) -> bool {
        self.tables.values[id].is_some()
    }

    /// Where a value is, for an instruction of the current block.
    #[inline(always)]
    fn value(&mut self, id: Id) -> Value {
        match self.tables.values[id] {
            Some(value) if !self.usage.escapes(id) => value,
            _ => self.find(id),
        }
    }

    #[inline(never)]
    fn find(&mut self, id: Id) -> Value {
        if !self.is_selected(id) {
            if !self.function[id].op().is_leaf() {
                self.select(id);
            } else if self.function[id].ty() == gen_ir::Type::Bool {
                return self.out.constant_flag(self.function.constant(id) == Some(1));
            } else {
                self.tables.values[id] = Some(self.leaf(id));
            }
        }
        match (self.tables.escaped.get(&id), self.tables.values[id]) {
            (Some(&copy), _) if self.has_escaped(id) => copy,
            (_, Some(value)) => value,
            (_, None) => self.unexpected(id),
        }
    }

    fn has_escaped(&self, id: Id) -> bool {
        self.usage.escapes(id) && self.uniformity.outlives_its_loop(self.cfg, id, self.block)
    }

    /// The instruction of a lazy value that has not been written, and that only its present user needs.
    fn foldable(&self, id: Id) -> Option<(Op, &'a [Id])> {
        let is_free = self.usage.is_lazy(id) && self.usage.count(id) == 1 && !self.is_selected(id);
        is_free.then(|| (self.function[id].op(), self.function[id].args()))
    }

    fn is_uniform(&self, id: Id) -> bool {
        self.uniformity.is_uniform(id)
    }

    /// A register for the result of `id`, with a type that moves its bits unchanged.
    fn fresh(&mut self, id: Id) -> Value {
        self.out.temp(self.is_uniform(id), operand::raw_type(self.function[id].ty()))
    }

    /// An operand that is known by now.
    fn known(&mut self, id: Id) -> Option<u32> {
        self.value(id).op.imm_bits().map(|bits| bits as u32)
    }

    /// Refuses the kernel for what the intrinsic `id` asks.
    #[cold]
    fn refuse(&mut self, id: Id, fault: Error) {
        self.out.refuse(fault);
        self.usage.results(id).for_each(|(_, result)| self.define(result, 0u32.into()));
    }

    /// Records that lowering left an instruction that has no pattern.
    #[cold]
    fn unexpected(&mut self, id: Id) -> Value {
        let inst = &self.function[id];
        self.out.refuse(Error::Unsupported(format!("`{:?}` of {}", inst.op(), inst.ty())));
        if inst.ty() == gen_ir::Type::Bool { self.out.constant_flag(false) } else { self.out.scalar(gen_isa::Type::UD) }
    }
}
