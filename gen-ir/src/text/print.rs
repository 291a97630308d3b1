//! Modules and functions to text.

use alloc::vec::Vec;
use core::fmt::{self, Display, Formatter, Write};

use super::VERSION;
use super::names::Name;
use crate::{
    AccessQualifier, Block, Function, Global, Id, Kernel, Module, Op, Param, ParamKind, Terminator, Type, Unroll,
};

/// The text form. Values are numbered in order; the alternate form, `{:#}`, keeps the numbers of their [`Id`]s.
impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "version {VERSION}")?;
        for (id, global) in self.globals() {
            write!(f, "\nvariable {id} ")?;
            variable(f, global)?;
        }
        for (id, function) in self.functions() {
            f.write_char('\n')?;
            Printer::new(function, f.alternate()).function(f, id)?;
        }
        Ok(())
    }
}

/// The text form of one function, as for a [`Module`].
impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Printer::new(self, f.alternate()).function(f, "fn0")
    }
}

impl Function {
    /// One instruction in the text form, with the numbers of its [`Id`]s.
    pub fn display_inst(&self, id: Id) -> impl Display {
        fmt::from_fn(move |f| Printer::new(self, true).inst(f, id))
    }
}

/// A string in quotes, with `\` before a quote or a backslash, and control characters as `\u{..}`.
fn quoted(text: &str) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_char('"')?;
        text.chars().try_for_each(|c| match c {
            '"' | '\\' => write!(f, "\\{c}"),
            _ if c.is_control() => write!(f, "{}", c.escape_unicode()),
            _ => f.write_char(c),
        })?;
        f.write_char('"')
    })
}

fn variable(f: &mut Formatter<'_>, global: &Global) -> fmt::Result {
    const BYTES_A_LINE: usize = 32;
    writeln!(f, "{}: {} size {} align {}", quoted(&global.name), Name(global.space), global.size, global.align)?;
    for line in global.data.chunks(BYTES_A_LINE) {
        f.write_str("    data \"")?;
        line.iter().try_for_each(|byte| write!(f, "{byte:02x}"))?;
        f.write_str("\"\n")?;
    }
    global.pointers.iter().try_for_each(|(offset, to)| writeln!(f, "    pointer {offset} {to}"))
}

fn kernel_param(f: &mut Formatter<'_>, param: &Param) -> fmt::Result {
    write!(f, " {}: ", quoted(&param.name))?;
    match param.kind {
        ParamKind::Scalar(ty) => ty.fmt(f),
        ParamKind::Pointer(space) => Name(space).fmt(f),
        ParamKind::Bytes { size, align } => write!(f, "size {size} align {align}"),
        ParamKind::Image(ty) => Name(ty).fmt(f),
        ParamKind::Sampler => f.write_str("sampler"),
    }?;
    if !param.type_name.is_empty() {
        write!(f, " type {}", quoted(&param.type_name))?;
    }
    marks(
        f,
        [
            ("const", param.is_const),
            ("restrict", param.restrict),
            ("volatile", param.is_volatile),
            ("read_only", param.access == Some(AccessQualifier::ReadOnly)),
            ("write_only", param.access == Some(AccessQualifier::WriteOnly)),
            ("read_write", param.access == Some(AccessQualifier::ReadWrite)),
            ("runtime_array", param.has_runtime_array),
            ("push_constants", param.push_constants),
        ],
    )?;
    if let Some((group, binding)) = param.binding {
        write!(f, " binding {group} {binding}")?;
    }
    if param.min_size > 0 { write!(f, " min_size {}", param.min_size) } else { Ok(()) }
}

/// The words that apply, each after a space.
fn marks<const N: usize>(f: &mut Formatter<'_>, marks: [(&str, bool); N]) -> fmt::Result {
    marks.into_iter().filter(|&(_, applies)| applies).try_for_each(|(word, _)| write!(f, " {word}"))
}

fn kernel_demands(f: &mut Formatter<'_>, kernel: &Kernel) -> fmt::Result {
    if let Some([x, y, z]) = kernel.group_size {
        write!(f, " group_size {x} {y} {z}")?;
    }
    if let Some(width) = kernel.subgroup_width {
        write!(f, " subgroup_width {width}")?;
    }
    marks(
        f,
        [
            ("partial_groups", kernel.partial_groups),
            ("fixed_subgroup_width", kernel.fixed_subgroup_width),
            ("contract", kernel.contract),
            ("no_signed_zeros", kernel.no_signed_zeros),
            ("finite_math", kernel.finite_math),
            ("flush_denormals", kernel.flush_denormals),
        ],
    )
}

fn constant(f: &mut Formatter<'_>, ty: Type, bits: u64) -> fmt::Result {
    const LARGEST_DECIMAL: u64 = 99_999;
    match ty {
        Type::F64 if ty.decode_float(bits).is_finite() => write!(f, "{:?}", ty.decode_float(bits)),
        Type::F16 | Type::F32 if ty.decode_float(bits).is_finite() => write!(f, "{:?}", ty.decode_float(bits) as f32),
        _ if !ty.is_float() && ty.signed(bits).unsigned_abs() <= LARGEST_DECIMAL => write!(f, "{}", ty.signed(bits)),
        _ => write!(f, "{bits:#x}"),
    }
}

fn separated<T>(
    f: &mut Formatter<'_>,
    first: &str,
    items: impl IntoIterator<Item = T>,
    mut item: impl FnMut(&mut Formatter<'_>, T) -> fmt::Result,
) -> fmt::Result {
    items.into_iter().enumerate().try_for_each(|(index, each)| {
        f.write_str(if index == 0 { first } else { ", " })?;
        item(f, each)
    })
}

struct Printer<'f> {
    function: &'f Function,
    /// What each id is called. Those that it lacks keep their own number.
    renamed: Vec<Id>,
}

impl<'f> Printer<'f> {
    fn new(function: &'f Function, keep_ids: bool) -> Self {
        let mut renamed = Vec::new();
        if !keep_ids {
            renamed.resize(function.insts.len(), Id::NONE);
            let placed = function.blocks().flat_map(|block| function.insts(block));
            let named = placed.filter(|&&id| function.insts.is_valid(id) && has_name(function, id));
            for (number, id) in (function.params.len() as u32..).zip(named) {
                renamed[id.index()] = Id(number);
            }
        }
        Self { function, renamed }
    }

    fn name(&self, id: Id) -> Id {
        self.renamed.get(id.index()).copied().unwrap_or(id)
    }

    fn function(&self, f: &mut Formatter<'_>, label: impl Display) -> fmt::Result {
        let function = self.function;
        let keyword = if function.kernel.is_some() { "kernel" } else { "function" };
        write!(f, "{keyword} {label} {}(", quoted(&function.name))?;
        separated(f, "", function.params.iter().enumerate(), |f, (index, ty)| {
            write!(f, "v{index}")?;
            match function.kernel().and_then(|kernel| kernel.params.get(index)) {
                Some(param) => kernel_param(f, param),
                None => write!(f, ": {ty}"),
            }
        })?;
        f.write_char(')')?;
        separated(f, " -> ", &function.results, |f, ty| ty.fmt(f))?;
        function.kernel().map_or(Ok(()), |kernel| kernel_demands(f, kernel))?;
        f.write_str(" {\n")?;
        for (id, slot) in function.slots() {
            writeln!(f, "    slot {id} size {} align {}", slot.size, slot.align)?;
        }
        function.blocks().try_for_each(|block| self.block(f, block))?;
        f.write_str("}\n")
    }

    fn block(&self, f: &mut Formatter<'_>, block: Block) -> fmt::Result {
        writeln!(f, "{block}:")?;
        match self.function.unroll_hint(block) {
            Some(Unroll::Full) => writeln!(f, "    unroll full")?,
            Some(Unroll::By(factor)) => writeln!(f, "    unroll {factor}")?,
            Some(Unroll::Never) => writeln!(f, "    unroll never")?,
            None => {}
        }
        for &id in self.function.insts(block) {
            f.write_str("    ")?;
            self.inst(f, id)?;
            f.write_char('\n')?;
        }
        match *self.function.terminator(block) {
            Terminator::Jump(to) => write!(f, "    jump {to}"),
            Terminator::Branch(condition, [then, otherwise]) => {
                f.write_str("    branch ")?;
                self.operand(f, condition, Type::Void)?;
                write!(f, ", {then}, {otherwise}")
            }
            Terminator::Return(list) => {
                f.write_str("    return")?;
                self.operands(f, " ", self.function.list(list), Type::Void)
            }
            Terminator::Unreachable => f.write_str("    unreachable"),
        }?;
        f.write_char('\n')
    }

    fn inst(&self, f: &mut Formatter<'_>, id: Id) -> fmt::Result {
        let function = self.function;
        let Some(inst) = function.insts.get(id) else { return write!(f, "{id}") };
        if inst.ty != Type::Void {
            write!(f, "{}: {} = ", self.name(id), inst.ty)?;
        } else if has_name(function, id) {
            write!(f, "{} = ", self.name(id))?;
        }
        Name(inst.op).fmt(f)?;
        self.operands(f, " ", inst.args(), inst.ty)?;
        match inst.op {
            Op::Phi(_) => separated(f, " ", function.incoming(id), |f, incoming| {
                write!(f, "{} ", incoming.from)?;
                self.operand(f, incoming.value, inst.ty)
            }),
            Op::Call(_, list) => {
                f.write_char('(')?;
                self.operands(f, "", function.list(list), Type::Void)?;
                f.write_char(')')
            }
            Op::Intrinsic(_, list) => self.operands(f, " ", function.list(list), inst.ty),
            Op::Load(access) | Op::Store(access) => {
                let stored = inst.args().get(1).and_then(|&value| function.insts.get(value));
                if access.align() != stored.unwrap_or(inst).ty.bytes() {
                    write!(f, " align {}", access.align())?;
                }
                f.write_str(if access.is_volatile() { " volatile" } else { "" })
            }
            _ => Ok(()),
        }
    }

    fn operands(&self, f: &mut Formatter<'_>, first: &str, ids: &[Id], implied: Type) -> fmt::Result {
        separated(f, first, ids, |f, &id| self.operand(f, id, implied))
    }

    /// A leaf is written where it is used, with its type unless that is the `implied` one.
    fn operand(&self, f: &mut Formatter<'_>, id: Id, implied: Type) -> fmt::Result {
        let Some(leaf) = self.function.insts.get(id).filter(|inst| inst.op.is_leaf()) else {
            return self.name(id).fmt(f);
        };
        match leaf.op {
            Op::Const(bits) if leaf.ty == Type::Bool => return (bits != 0).fmt(f),
            Op::Param(index) => return write!(f, "v{index}"),
            Op::Builtin(builtin) => return Name(builtin).fmt(f),
            Op::Const(bits) => constant(f, leaf.ty, bits)?,
            Op::Undef | Op::Lowered(_) => Name(leaf.op).fmt(f)?,
            op => return Name(op).fmt(f),
        }
        if leaf.ty == implied { Ok(()) } else { write!(f, ":{}", leaf.ty) }
    }
}

fn has_name(function: &Function, id: Id) -> bool {
    match function[id].op {
        Op::Intrinsic(which, _) => !which.results().is_empty(),
        op => function[id].ty != Type::Void || op.list().is_some(),
    }
}
