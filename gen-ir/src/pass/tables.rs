//! Reading constant tables at compile time.

use crate::rewrite::{Rule, Writer};
use crate::{Function, Id, Inst, Module, Op, Space, Type};

/// The rule that turns a load from a known place in a constant variable into the value that lies there.
pub(crate) struct FoldTables<'a>(pub(crate) &'a Module);

impl FoldTables<'_> {
    #[inline(never)]
    fn read(&self, function: &Function, address: Id, ty: Type) -> Option<u64> {
        let (base, offset) = match function[address] {
            Inst { op: Op::PtrAdd, args: [base, offset, _], .. } => (base, function.constant(offset)?),
            _ => (address, 0),
        };
        let Op::GlobalAddr(id) = function[base].op else { return None };
        // The addresses in a table are not known until it is loaded.
        let table = self.0.global(id).filter(|table| table.space == Space::Constant && table.pointers.is_empty())?;
        let end = offset.checked_add(ty.bytes().into()).filter(|&end| end <= table.size.into())?;
        let byte = |at: u64| table.data.get(at as usize).copied().unwrap_or(0);
        Some((offset..end).rev().fold(0, |bits, at| bits << 8 | u64::from(byte(at))))
    }
}

impl Rule for FoldTables<'_> {
    #[inline(always)]
    fn inst(&mut self, out: &mut Writer, _: Id, inst: &Inst, args: &[Id]) -> Id {
        if let Op::Load(access) = inst.op
            && !access.volatile
            && let Some(bits) = self.read(out.function(), args[0], inst.ty)
        {
            return out.constant(inst.ty, bits);
        }
        out.inst(inst.op, inst.ty, args)
    }
}
