//! Blocks, their parameters and their terminators.

use gen_isa::Type;
use gen_mir::{self as mir, Block, Divergence, Inst, Register};
use smallvec::SmallVec;

use super::{Builder, Kind, State, Value};

impl Builder<'_> {
    /// Adds a block at the end of the layout.
    pub fn add_block(&mut self) -> Block {
        self.function.add_block()
    }

    /// Goes on writing at the end of another block.
    pub fn switch_to(&mut self, block: Block) {
        match block.as_u32() < self.function.blocks().len() as u32 {
            true => self.block = block,
            false => self.fail(format_args!("the function has no {block}")),
        }
    }

    /// Makes a new scalar or vector the next parameter of the present block. The edges into the block define it.
    pub fn param(&mut self, value: Value) {
        for first in (0..self.width).step_by(value.span.into()) {
            match value.piece(first).reg {
                Some(reg) => self.function.add_param(self.block, reg),
                None => self.fail("a parameter must be a virtual register"),
            }
        }
    }

    /// Ends the block with a jump. Each argument is a whole register like the parameter that it is for.
    pub fn jump(&mut self, to: Block, arguments: &[Value]) {
        self.terminate(mir::Kind::Jump, State::new(self.width), &[(to, arguments)]);
    }

    /// Ends the block with a branch: to the first successor for the lanes in which `condition` is true, and to the
    /// second for the others.
    pub fn branch(&mut self, condition: Value, divergence: Divergence, successors: [(Block, &[Value]); 2]) {
        self.terminate(mir::Kind::Branch(divergence), State::new(self.width).when(condition), &successors);
    }

    /// Ends the last block, and with it the thread.
    pub fn end(&mut self) {
        self.terminate(mir::Kind::End, State::new(self.width), &[]);
    }

    fn terminate(&mut self, kind: mir::Kind, state: State, successors: &[(Block, &[Value])]) {
        let mut lists: [SmallVec<[_; 64]>; 2] = Default::default();
        for (list, (_, arguments)) in lists.iter_mut().zip(successors) {
            for &value in *arguments {
                if !self.is_whole(value) {
                    self.fail("an argument must be a whole scalar or vector: copy it to one");
                }
                list.extend((0..self.width).step_by(value.span.into()).filter_map(|first| value.piece(first).reg));
            }
        }
        self.with(|_| state.scalar(), |builder| builder.push(&Inst::pseudo(kind)));
        self.function.set_successors(self.block, successors.iter().zip(&lists).map(|(&(to, _), list)| (to, &list[..])));
    }

    /// Whether `value` is all of its registers, which are of the kind that [`Builder::temp`] gives its type.
    pub(crate) fn is_whole(&self, value: Value) -> bool {
        let pitch = value.ty().bytes().max(Type::UW.bytes());
        let usual = match value.kind {
            Kind::Scalar => Register::scalar(pitch.max(4)),
            _ if value.pitch() == pitch => Register::lanes(0..self.span(), pitch as u8),
            _ => return false,
        };
        self.fills_part(value) && value.reg.and_then(|reg| self.function.register(reg)) == Some(&usual)
    }
}
