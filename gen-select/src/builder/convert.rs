//! Conversions between the machine's types.

use gen_isa::{Opcode, Type};

use super::{Builder, Value};

impl Builder<'_> {
    /// `source`, which is in registers, as another type; rounded once. A float becomes an integer towards zero, and
    /// saturates. A pair of types with no direct move goes through temporaries, and if the source is uniform so are all
    /// the steps and the result.
    ///
    /// It is a mistake to ask for a half from a 64-bit type, which two moves would round twice.
    pub fn convert(&mut self, to: Type, mut source: Value) -> Value {
        let from = source.ty();
        if to == Type::HF && from.bytes() == 8 {
            self.fail("no moves give a half from a 64-bit type with one rounding");
        }
        // 64-bit types convert only to and from dwords, words and each other.
        let is_far = |wide: Type, narrow: Type| wide.bytes() == 8 && (narrow.bytes() == 1 || narrow == Type::HF);
        if is_far(to, from) || to == Type::DF && from.bytes() < 4 {
            source = self.convert_directly(if from.is_float() { Type::F } else { Type::D }, source);
        } else if is_far(from, to) {
            source = self.convert_directly(Type::D, source);
        }
        self.convert_with(to, source, from.is_float())
    }

    fn convert_directly(&mut self, to: Type, source: Value) -> Value {
        self.convert_with(to, source, source.ty().is_float())
    }

    fn convert_with(&mut self, to: Type, source: Value, is_from_float: bool) -> Value {
        let source = if to.bytes() == 8 { self.for_wide_operation(source) } else { source };
        // A narrower result keeps the source's pitch.
        let dst = self.spaced(source.is_uniform(), to, to.bytes().max(source.ty().bytes()).max(4));
        let saturates = is_from_float && to.is_integer() && to.bytes() < 4;
        let words = |half: Value| half.map(|op| op.with_type(Type::W));
        self.with(
            |state| if saturates { state.saturated() } else { state },
            |builder| match (source.ty(), to) {
                (Type::HF, _) if !builder.target.has_fp16() => builder.op(Opcode::F16to32, dst, [words(source)]),
                (_, Type::HF) if !builder.target.has_fp16() => builder.op(Opcode::F32to16, words(dst), [source]),
                _ => builder.mov(dst, source),
            },
        );
        dst
    }

    /// On the low-power parts, every source of a 64-bit operation lies at the start of a qword.
    pub(crate) fn for_wide_operation(&mut self, source: Value) -> Value {
        let is_in_place = source.is_uniform() || source.pitch() == 8 && source.op.byte_in_register(self.target) == 0;
        if is_in_place || !self.target.has_strict_64bit_regions() {
            return source;
        }
        let spread = self.spaced(false, if source.ty().bytes() < 4 { Type::D } else { source.ty() }, 8);
        self.mov(spread, source);
        spread
    }
}
