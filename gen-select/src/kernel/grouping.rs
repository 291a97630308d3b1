//! Finding the accesses of a block that one message can serve.
//!
//! Loads join if nothing between them may write what the later ones read, and happen at the first. Stores join if
//! nothing between them may touch what the earlier ones write, and happen at the last.

use alloc::vec::Vec;
use core::mem;
use core::ops::Range;

use cranelift_entity::SecondaryMap;
use gen_ir::analysis::{Cfg, Uniformity};
use gen_ir::backend::{Location, Memory, split_address};
use gen_ir::{Function, Id, Op};
use gen_isa::Target;
use gen_mir::{Data, Message, Operation, Space};
use smallvec::SmallVec;

use super::progressions::Progressions;
use crate::lower::is_never_negative;

/// How many instructions may lie between the accesses of a group, whose values are all live meanwhile.
const MAX_DISTANCE: u32 = 400;
/// The most other accesses that one is moved past.
const MAX_CROSSED: usize = 64;

/// How a message serves a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Form {
    /// Up to 16 bytes at an address for each lane, or at one for the thread. Loads may leave out whole dwords.
    Components,
    /// Up to 128 bytes at a uniform address.
    Block,
    /// Up to 64 bytes at a uniform address that no block can have: each of some lanes loads one dword of them.
    Gather,
    /// A dword for each lane, and those are a block.
    Row,
}

/// A load or a store. The order sorts those that can join next to each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Member {
    pub(crate) memory: Memory,
    /// The address is this value, if any, plus `offset`.
    pub(crate) base: Option<Id>,
    /// A time to which it can move. Those with the same epoch can all move there, or to any time between.
    epoch: u32,
    pub(crate) offset: i64,
    /// Its place in the block: counted from the start for a load, and from the end for a store.
    time: u32,
    pub(crate) is_store: bool,
    pub(crate) id: Id,
    pub(crate) bytes: u32,
    pub(crate) align: u32,
    /// That of its group, if it is the first.
    pub(crate) form: Form,
    /// Whether its message adds `offset` itself, if it is the first.
    pub(crate) is_displaced: bool,
}

impl Member {
    fn end(&self) -> i64 {
        self.offset + i64::from(self.bytes)
    }
}

#[derive(Default)]
pub(crate) struct Groups {
    members: Vec<Member>,
    /// Each group's members, by the access at which its message is sent.
    led: SecondaryMap<Id, Range<u32>>,
    /// Memory for those of one block.
    obstacles: [Vec<Obstacle>; 2],
}

/// An instruction that an access cannot be moved past if they may alias.
#[derive(Clone, Copy)]
struct Obstacle {
    time: u32,
    id: Id,
    location: Location,
}

impl Groups {
    pub(super) fn update<'a>(
        &mut self,
        function: &Function,
        cfg: &Cfg,
        uniformity: &Uniformity,
        target: Target,
        rows: impl Fn(gen_ir::Block) -> Option<&'a Progressions<'a>>,
    ) {
        self.members.clear();
        self.led.clear();
        self.led.resize(function.ids().len());
        let [mut all, mut writes] = mem::take(&mut self.obstacles);
        for &block in cfg.order() {
            let insts = function.insts(block);
            let located = |(time, &id)| Some(Obstacle { time, id, location: Location::of(function, id)? });
            all.clear();
            all.extend((1..).zip(insts).filter_map(located));
            if all.is_empty() {
                continue;
            }
            writes.clear();
            writes.extend(all.iter().filter(|each| function[each.id].op().has_effect()));

            let first_load = self.members.len();
            self.members.extend(all.iter().filter_map(|each| member(function, each).filter(|member| !member.is_store)));
            self.form(function, first_load, &writes, |first| match rows(block) {
                _ if uniformity.is_uniform(first.id) => uniform_form(target, first),
                Some(rows) if is_row(function, target, rows, first) => Form::Row,
                _ => Form::Components,
            });
            if writes.is_empty() {
                continue;
            }

            // Stores move the other way, among the loads where those now stand.
            self.move_loads(first_load, &mut all);
            all.retain(|each| !each.location.is_constant() || function[each.id].op().has_effect());
            all.iter_mut().for_each(|each| each.time = insts.len() as u32 + 1 - each.time);
            all.sort_unstable_by_key(|each| (each.time, each.id));
            let first_store = self.members.len();
            self.members.extend(all.iter().filter_map(|each| member(function, each).filter(|member| member.is_store)));
            self.form(function, first_store, &all, |_| Form::Components);
        }
        if target.has_message_offsets() {
            self.members.iter_mut().for_each(|member| member.is_displaced = can_displace(function, target, member));
        }
        self.obstacles = [all, writes];
    }

    /// Groups the members from `start` on. Each may move to an earlier time, but not past an obstacle that aliases it.
    fn form(
        &mut self,
        function: &Function,
        mut start: usize,
        obstacles: &[Obstacle],
        best_form: impl Fn(&Member) -> Form,
    ) {
        let members = &mut self.members[start..];
        members.sort_unstable_by_key(|member| (member.memory, member.base, member.time));
        for stream in members.chunk_by_mut(|a, b| (a.memory, a.base) == (b.memory, b.base)) {
            let mut epoch = None;
            for member in stream {
                member.epoch =
                    epoch.filter(|&epoch| can_move(function, member, epoch, obstacles)).unwrap_or(member.time);
                epoch = (!is_volatile(function, member)).then_some(member.epoch);
            }
        }
        members.sort_unstable();
        while let Some(first) = self.members.get(start) {
            let (count, form) = longest_run(&self.members[start..], best_form(first));
            let sender = self.members[start..][..count].iter().min_by_key(|member| member.time).unwrap_or(first);
            self.led[sender.id] = start as u32..(start + count) as u32;
            self.members[start].form = form;
            start += count;
        }
    }

    /// Gives each load among `all` the time of its message. Their groups are those from the member `start` on.
    fn move_loads(&self, start: usize, all: &mut [Obstacle]) {
        let mut moves = SmallVec::<[_; 64]>::new();
        for sender in &self.members[start..] {
            let others = self.led_by(sender.id).iter().filter(|member| member.id != sender.id);
            moves.extend(others.map(|member| (all.partition_point(|each| each.time < member.time), sender.time)));
        }
        moves.into_iter().for_each(|(index, time)| all[index].time = time);
    }

    pub(crate) fn has_gathers(&self) -> bool {
        self.members.iter().any(|member| member.form == Form::Gather)
    }

    /// The accesses that are sent at `id`, from the lowest address up; none if `id` is served by another.
    pub(crate) fn led_by(&self, id: Id) -> &[Member] {
        let Range { start, end } = self.led[id];
        &self.members[start as usize..end as usize]
    }
}

/// An instruction as a group of one, if it is a load or a store that takes a message.
fn member(function: &Function, &Obstacle { time, id, .. }: &Obstacle) -> Option<Member> {
    let inst = &function[id];
    let (Op::Load(access) | Op::Store(access)) = inst.op() else { return None };
    let (memory, address) = (access.space().memory(), inst.args()[0]);
    let (base, offset) = split_address(function, address);
    let (stored, align) = (inst.args().get(1), 1 << function.known_zeros(address).trailing_ones().min(8));
    let (bytes, align) = (function[*stored.unwrap_or(&id)].ty().bytes(), access.align().max(align));
    let (is_store, form) = (stored.is_some(), Form::Components);
    let member =
        Member { memory, base, epoch: time, offset, time, is_store, id, bytes, align, form, is_displaced: false };
    (!memory.is_in_registers()).then_some(member)
}

fn is_volatile(function: &Function, member: &Member) -> bool {
    function[member.id].op().effects().intersects(gen_ir::Effects::VOLATILE)
}

/// Whether `member` can happen as early as the time `to`. The obstacles are sorted by time.
fn can_move(function: &Function, member: &Member, to: u32, obstacles: &[Obstacle]) -> bool {
    let Some(location) = Location::of(function, member.id).filter(|_| !is_volatile(function, member)) else {
        return false;
    };
    let [from, until] = [to, member.time].map(|time| obstacles.partition_point(|each| each.time < time));
    location.is_constant() && !member.is_store
        || until - from <= MAX_CROSSED && !obstacles[from..until].iter().any(|each| each.location.may_alias(&location))
}

/// Whether a message can take the base as its address, and add the offset.
fn can_displace(function: &Function, target: Target, member: &Member) -> bool {
    let space = match member.memory {
        Memory::Surface { index, .. } => Space::Surface(index),
        Memory::Local => Space::Local,
        Memory::Private => Space::Scratch,
        Memory::A64 { .. } => Space::Flat64,
        _ => return false,
    };
    let (Some(base), Ok(offset)) = (member.base.filter(|_| member.offset != 0), i32::try_from(member.offset)) else {
        return false;
    };
    // The hardware checks a 32-bit address against its bounds before it adds anything (IGC, `MatchImmOffsetLSC`).
    Message::Access(Operation::Load(Data::Dwords(1)), space).takes_offset(target, offset)
        && (member.memory.is_wide() || offset > 0 && is_never_negative(function, base))
}

/// Whether a block can be read from an address of this alignment.
fn reads_blocks(target: Target, memory: Memory, align: u32) -> bool {
    match memory {
        Memory::Local if target.has_load_store_cache() => align >= 4,
        Memory::Surface { .. } | Memory::A64 { .. } | Memory::Page { .. } => align >= 4,
        Memory::Local => align >= 16 && target.has_local_blocks(),
        _ => false,
    }
}

/// The form that takes the most uniform loads from this one's address on.
fn uniform_form(target: Target, first: &Member) -> Form {
    match first.memory {
        memory if reads_blocks(target, memory, first.align) => Form::Block,
        memory if memory.is_wide() => Form::Components,
        _ => Form::Gather,
    }
}

/// Whether the lanes load consecutive dwords, from where a block can be read.
fn is_row(function: &Function, target: Target, rows: &Progressions, load: &Member) -> bool {
    let address = rows.of(function[load.id].args()[0]).filter(|address| address.step == 4 && load.bytes == 4);
    let is_plain = load.base.is_some() && load.align >= 4 && !load.memory.is_wide() && !is_volatile(function, load);
    is_plain && address.is_some_and(|address| reads_blocks(target, load.memory, 1 << address.zeros.clamp(2, 4)))
}

/// How many of `members` make one message with the first, and its form: `best`, where that is better than components.
fn longest_run(members: &[Member], best: Form) -> (usize, Form) {
    let (first, is_aligned) = (members[0], members[0].align >= 4);
    let mut run = (1, if best == Form::Row { best } else { Form::Components });
    let (mut times, mut has_gap) = (first.time..first.time, false);
    for (count, pair) in (2..).zip(members.windows(2)) {
        let (next, [end, start]) = (pair[1], [pair[0].end(), pair[1].offset].map(|offset| offset - first.offset));
        let skips_dwords = is_aligned && !first.is_store && end < start && end % 4 == 0 && start % 4 == 0;
        times = times.start.min(next.time)..times.end.max(next.time);
        let joins = (next.memory, next.base, next.epoch) == (first.memory, first.base, first.epoch)
            && (start == end || skips_dwords)
            && start % i64::from(next.bytes) == 0
            && times.end - times.start <= MAX_DISTANCE;
        has_gap |= skips_dwords;
        let total = next.end() - first.offset;
        if !joins || total > if has_gap { 16 } else { 128 } {
            break;
        }
        run = match (total, best) {
            (16 | 32 | 64 | 128, Form::Block) | (32 | 64, Form::Gather) if !has_gap => (count, best),
            (8 | 16, Form::Gather) if !is_aligned => (count, best),
            (2 | 4, _) => (count, Form::Components),
            (8 | 12 | 16, _) if is_aligned => (count, Form::Components),
            (16.., Form::Components | Form::Row) => break,
            _ => run,
        };
    }
    run
}
