//! What the thread finds in its registers.

use gen_isa::payload::Content;
use gen_isa::{Operand, Type};
use gen_mir::Register;

use super::{Builder, Kind, Value};

impl Builder<'_> {
    /// A dword of the thread's header, r0.
    pub fn header(&self, dword: u32) -> Value {
        Value::physical(Operand::grf(0, Type::UD).at(dword)).as_kind(Kind::Scalar)
    }

    /// Each lane's local id along an axis, as a word. The function's frame must say that it uses local ids.
    pub fn local_ids(&mut self, axis: u32) -> Value {
        if axis > 2 || !self.function.frame.uses_local_ids {
            self.fail("local ids have three axes, and need `Frame::uses_local_ids`");
        }
        let layout = self.function.payload();
        self.given(layout.local_id_register(axis % 3), layout.registers_per_axis())
            .as_kind(Kind::Lanes)
            .map(|op| op.with_type(Type::UW))
    }

    /// The start of a field of the cross-thread data, as a scalar. The field is added to the frame if it is new.
    pub fn field(&mut self, content: Content, size: u32, ty: Type) -> Value {
        let (offset, unit) = (self.function.field(content, size), self.target.register_bytes());
        let address = self.function.payload().address(offset);
        let registers = self.given(address / unit, self.target.registers_for(size).max(1));
        registers.as_kind(Kind::Scalar).map(|op| op.with_type(ty).offset(address % unit))
    }

    /// Adds a field that the driver wants, though the code does not read it.
    pub(crate) fn declare_field(&mut self, content: Content, size: u32) {
        self.function.field(content, size);
    }

    /// The virtual register for `count` registers of the payload.
    fn given(&mut self, first: u32, count: u32) -> Value {
        if let Some(&(_, known)) = self.payload.iter().rfind(|&&(register, _)| register == first) {
            return known;
        }
        let model = Register::raw(count.saturating_mul(self.target.register_bytes())).fixed_at(first);
        let value = self.registers(model, self.width, Kind::Raw, Type::UD);
        self.payload.push((first, value));
        value
    }
}
