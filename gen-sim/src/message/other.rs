//! Messages to a shared function whose behaviour the user supplies.

use gen_isa::{MessageOp, Sfid};

use super::Send;
use crate::error::{Outcome, fault};
use crate::registers::Registers;

/// A message that the simulator does not know, for the [user's unit](crate::Simulator::shared_function).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Request<'a> {
    /// The receiver.
    pub sfid: Sfid,
    /// The descriptor.
    pub descriptor: u32,
    /// The registers that are sent.
    pub payload: &'a [u8],
    /// The lanes that take part, a bit each.
    pub lanes: u32,
}

/// Fills in the reply to a request, and returns whether it knows the message.
pub(crate) type SharedFunction<'a> = &'a (dyn Fn(&Request<'_>, &mut [u8]) -> bool + Sync);

impl Send {
    /// Has the user's `unit` answer this message.
    #[cold]
    pub fn ask(&self, unit: Option<SharedFunction<'_>>, registers: &mut Registers, lanes: u32) -> Outcome {
        let MessageOp::Other { sfid, desc: descriptor, .. } = self.message.op else { return Ok(()) };
        let payload = self.payloads.map(|span| &registers.general()[span.range()]).concat();
        let (request, mut reply) =
            (Request { sfid, descriptor, payload: &payload, lanes }, vec![0; self.response.length]);
        match unit {
            Some(_) if lanes == 0 => {}
            Some(unit) if unit(&request, &mut reply) => registers.set_general(self.response.start, &reply),
            _ => fault!(Unsupported, "the message {descriptor:#010x} to shared function {}", sfid.number()),
        }
        Ok(())
    }
}
