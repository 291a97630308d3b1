//! Makes a failing program as small as it will go.

use crate::tree::{Expr, Node, Program, Stmt};

/// Cuts `program` wherever it `still_fails`, until no cut is left to make.
pub fn shrink(mut program: Program, mut still_fails: impl FnMut(&Program) -> bool) -> Program {
    loop {
        let (mut number, mut has_shrunk) = (0, false);
        while let Some(smaller) = cut(&program, number) {
            if still_fails(&smaller) {
                (program, has_shrunk) = (smaller, true);
            } else {
                number += 1;
            }
        }
        if !has_shrunk {
            return program;
        }
    }
}

/// `program` after cut `number`, if there are that many. The large cuts come first.
fn cut(program: &Program, number: usize) -> Option<Program> {
    let (mut program, mut cutter) = (program.clone(), Cutter { skip: number });
    let used = program.uses().0;
    let Program { body, variables, .. } = &mut program;
    let is_cut = cutter.block(body)
        || variables.iter_mut().any(|variable| variable.is_observed && cutter.take(|| variable.is_observed = false))
        || cutter.operands(body)
        || variables
            .iter_mut()
            .zip(used)
            .any(|(variable, is_used)| is_used && cutter.expression(&mut variable.initial));
    is_cut.then_some(program)
}

/// Walks over the possible cuts, and makes one. Each method says whether it has.
struct Cutter {
    skip: usize,
}

impl Cutter {
    fn take(&mut self, cut: impl FnOnce()) -> bool {
        let is_due = self.skip == 0;
        if is_due {
            cut();
        }
        self.skip = self.skip.saturating_sub(1);
        is_due
    }

    /// Drops a statement, or puts one of its blocks in its place.
    fn block(&mut self, block: &mut Vec<Stmt>) -> bool {
        (0..block.len()).rev().any(|index| {
            self.take(|| drop(block.remove(index)))
                || (0..block[index].blocks.len()).any(|inner| {
                    self.take(|| {
                        let inner = std::mem::take(&mut block[index].blocks[inner]);
                        block.splice(index..=index, inner);
                    })
                })
                || block[index].blocks.iter_mut().any(|inner| self.block(inner))
        })
    }

    fn operands(&mut self, block: &mut [Stmt]) -> bool {
        block.iter_mut().any(|stmt| {
            stmt.operands.iter_mut().any(|operand| self.expression(operand))
                || stmt.blocks.iter_mut().any(|inner| self.operands(inner))
        })
    }

    /// Makes an expression a constant, or one of its operands.
    fn expression(&mut self, expr: &mut Expr) -> bool {
        let ty = expr.ty;
        let one = if ty.is_float() { ty.encode_float(1.0) } else { 1 };
        let is_constant = matches!(expr.node, Node::Constant(_));
        [0, one].into_iter().any(|bits| !is_constant && self.take(|| *expr = Expr::leaf(ty, Node::Constant(bits))))
            || (0..expr.operands.len())
                .any(|index| expr.operands[index].ty == ty && self.take(|| *expr = expr.operands.swap_remove(index)))
            || expr.operands.iter_mut().any(|operand| self.expression(operand))
    }
}
