//! What an access tells the load/store cache: which caches may keep it, and a constant to add to its addresses.

use gen_ir::backend::Memory;
use gen_isa::Caching;
use gen_mir::{Hints, Message};

use super::Selector;
use super::memory::Address;
use crate::lower::is_never_negative;

impl Selector<'_> {
    /// Each subslice has an L1 of its own, which does not see the others' writes.
    pub(super) fn caching(&self, address: Address) -> Caching {
        match address.memory {
            _ if !self.out.target.has_load_store_cache() => Caching::DEFAULT,
            Memory::Local | Memory::Private => Caching::DEFAULT,
            _ if address.is_volatile => Caching::L3_ONLY,
            memory if memory.is_constant() => Caching::CACHED,
            _ => Caching::DEFAULT,
        }
    }

    /// The address less what `message` can add to it, and the hints.
    pub(super) fn hinted(&self, message: Message, address: Address) -> (Address, Hints) {
        let (target, mut hints) = (self.out.target, Hints { offset: 0, caching: self.caching(address) });
        let (Some(base), Ok(offset)) = (address.base, i32::try_from(address.offset)) else { return (address, hints) };
        // The hardware checks a 32-bit address against its bounds before it adds anything (IGC, `MatchImmOffsetLSC`).
        let is_safe = || address.memory.is_wide() || offset > 0 && is_never_negative(self.function, base);
        if target.has_message_offsets()
            && !self.is_at_hand(address)
            && message.takes_offset(target, offset)
            && is_safe()
        {
            hints.offset = offset;
            return (Address { id: base, offset: 0, ..address }, hints);
        }
        (address, hints)
    }
}
