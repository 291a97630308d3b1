//! Messages that the kernel spells out itself.

use alloc::format;

use gen_ir::Id;
use gen_isa::{Sfid, Type};
use gen_mir::Message;

use super::Selector;
use crate::builder::{Sender, Value};
use crate::error::Error;

impl Selector<'_> {
    pub(super) fn raw_send(&mut self, id: Id) {
        let message = match self.raw_message(id) {
            Ok(message) => message,
            Err(what) => return self.refuse(id, Error::Unsupported(format!("a raw send {what}"))),
        };
        let (lanes, sender) = (self.out.width, Sender::Lanes(self.out.width));
        let (layout, each) = (message.layout(self.out.target, 0), self.out.target.registers_for(4 * u32::from(lanes)));
        let [sent, received] = [layout.address, layout.response].map(|registers| registers.div_ceil(each));
        let payload = self.out.unlaned_payload(sender, sent);
        for (n, &value) in (0..sent).zip(&self.function.operands(id)[2..]) {
            let source = self.dword_source(value);
            self.out.mov(self.out.component(payload, lanes, n), source);
        }
        let response = if received > 0 { self.out.unlaned_payload(sender, received) } else { Value::null(Type::UD) };
        self.out.send(message, response, &[payload]);
        // The reply may cover the lanes that are not active, which must keep what they hold.
        for (n, result) in self.usage.results(id) {
            let dst = self.out.vector(Type::UD);
            self.out.mov(dst, if n < received { self.out.component(response, lanes, n) } else { 0u32.into() });
            self.define(result, dst);
        }
    }

    fn raw_message(&mut self, id: Id) -> Result<Message, &'static str> {
        let (operands, target) = (self.function.operands(id), self.out.target);
        if !matches!(self.function.kernel().and_then(|kernel| kernel.subgroup_width), Some(8 | 16)) {
            return Err("in a kernel that does not require sub-groups of 8 or 16");
        }
        let (sfid, descriptor) = (
            self.known(operands[0]).filter(|&it| it < 16).map(|it| Sfid::from_number(it as u8)),
            self.known(operands[1]),
        );
        let (sfid, descriptor) =
            sfid.zip(descriptor).ok_or("without a constant descriptor and a shared function below 16")?;
        let message = Message::Other { sfid, descriptor };
        let (layout, given) = (message.layout(target, 0), (operands.len() as u32 - 2) * 4 * u32::from(self.out.width));
        let fits = (1..=target.registers_for(given)).contains(&layout.address) && layout.response <= 16;
        fits.then_some(message)
            .ok_or("whose descriptor asks for no payload, for more than is given, or for a reply of over 16 registers")
    }
}
