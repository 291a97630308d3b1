//! Finding each operand's address. Spilled values pass through a pool of registers, which serves each block as a
//! write-back cache of the spill area.

use alloc::collections::BinaryHeap;
use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Reverse;
use core::ops::Range;

use crate::bundle::Bundles;
use crate::{Allocation, Direction, Error, File, Function, Move};

/// The most lines that are written back ahead of need, and the instructions since their last use.
const MAX_RUN: usize = 4;
const IDLE: u32 = 4;

/// One register of a spilled bundle.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Content {
    bundle: u32,
    offset: u32,
}

#[derive(Clone, Copy, Default)]
struct Line {
    content: Option<Content>,
    dirty: bool,
    /// One more than the last instruction that used it.
    used: u32,
}

/// Neighbouring registers of a bundle that one instruction needs side by side.
#[derive(Clone)]
struct Request {
    bundle: u32,
    offsets: Range<u32>,
    line: u32,
}

pub(crate) fn rewrite(
    function: &impl Function,
    file: &File,
    bundles: &Bundles,
    pool: Range<u32>,
) -> Result<Allocation, Error> {
    let (slots, slot_count) = assign_slots(bundles);
    let mut cache = Cache {
        file,
        bundles,
        slots,
        base: pool.start,
        lines: vec![Line::default(); pool.len()],
        moves: Vec::new(),
        inst: 0,
    };
    let mut starts = Vec::with_capacity(function.inst_count() + 1);
    let mut addresses = Vec::with_capacity(3 * function.inst_count());
    let mut requests = Vec::new();
    for block in function.blocks() {
        for inst in block.insts() {
            // For each operand: its bundle, its first byte there, and the registers that it covers.
            let spans = function.operands(inst).iter().map(|operand| {
                let ((bundle, start), bytes) =
                    (bundles.homes[operand.reg.index()], function.regs()[operand.reg.index()].part_bytes);
                let byte = start + u32::from(operand.first) * bytes;
                let first = byte >> file.register_bytes.trailing_zeros();
                (operand, bundle, byte, first..file.registers_for(byte + u32::from(operand.count) * bytes))
            });
            if !pool.is_empty() {
                // A copy within memory from a place to itself is dropped like any other, and needs no register.
                let mut homes = spans.clone().map(|(_, bundle, byte, _)| (bundle, byte));
                if function.is_copy(inst)
                    && let Some((bundle, _)) = homes.next().filter(|&first| Some(first) == homes.next())
                    && bundles.all[bundle as usize].place.is_none()
                {
                    starts.push(addresses.len() as u32);
                    addresses.extend([pool.start * file.register_bytes; 2]);
                    continue;
                }
                cache.inst = inst as u32;
                requests.clear();
                let spilled = spans.clone().filter(|&(_, bundle, ..)| bundles.all[bundle as usize].place.is_none());
                requests.extend(spilled.map(|(_, bundle, _, offsets)| {
                    // A request gets an aligned line, so it starts at an aligned offset.
                    let start = offsets.start - offsets.start % bundles.all[bundle as usize].align;
                    Request { bundle, offsets: start..offsets.end, line: 0 }
                }));
                cache.serve(&mut requests)?;
                if inst + 1 == block.insts().end {
                    cache.evict(0..cache.lines.len() as u32);
                }
            }
            starts.push(addresses.len() as u32);
            for (operand, bundle, byte, offsets) in spans {
                let covers = |request: &&Request| request.bundle == bundle && request.offsets.contains(&offsets.start);
                addresses.push(match (bundles.all[bundle as usize].place, requests.iter().find(covers)) {
                    (Some(place), _) => place * file.register_bytes + byte,
                    (None, Some(request)) => {
                        let first = (request.line + offsets.start - request.offsets.start) as usize;
                        cache.lines[first..first + offsets.len()]
                            .iter_mut()
                            .for_each(|line| line.dirty |= operand.writes());
                        (pool.start + request.line) * file.register_bytes + byte
                            - request.offsets.start * file.register_bytes
                    }
                    (None, None) => return Err(Error::NoRoom),
                });
            }
        }
    }
    starts.push(addresses.len() as u32);
    Ok(Allocation {
        starts,
        addresses,
        moves: cache.moves,
        spill_bytes: slot_count.saturating_mul(file.register_bytes),
        pressure: 0,
    })
}

/// The first slot of each spilled bundle, and the number of slots. Bundles of one size take over each other's.
fn assign_slots(bundles: &Bundles) -> (Vec<u32>, u32) {
    let spilled = bundles.all.iter().enumerate().filter(|(_, bundle)| bundle.spilled);
    let mut queue: Vec<(u32, u32, usize)> =
        spilled.map(|(index, bundle)| (bundle.len, bundle.hull.start, index)).collect();
    queue.sort_unstable();
    let (mut slots, mut count) = (vec![0; if queue.is_empty() { 0 } else { bundles.all.len() }], 0);
    for run in queue.chunk_by(|a, b| a.0 == b.0) {
        let mut taken = BinaryHeap::new();
        for &(len, start, index) in run {
            slots[index] = match taken.peek() {
                Some(&Reverse((end, slot))) if end <= start => {
                    taken.pop();
                    slot
                }
                _ => {
                    count += len;
                    count - len
                }
            };
            taken.push(Reverse((bundles.all[index].hull.end, slots[index])));
        }
    }
    (slots, count)
}

struct Cache<'a> {
    file: &'a File,
    bundles: &'a Bundles,
    slots: Vec<u32>,
    /// The first register of the pool.
    base: u32,
    lines: Vec<Line>,
    moves: Vec<Move>,
    inst: u32,
}

impl Cache<'_> {
    fn align(&self, request: &Request) -> u32 {
        self.bundles.all[request.bundle as usize].align
    }

    /// Whether the register holds something that this instruction or a later one needs.
    fn is_needed(&self, content: Content) -> bool {
        self.bundles.is_live(content.bundle as usize, content.offset, 2 * self.inst)
    }

    /// Merges the requests that overlap, and gives each its lines.
    fn serve(&mut self, requests: &mut Vec<Request>) -> Result<(), Error> {
        if requests.is_empty() {
            return Ok(());
        }
        requests.sort_unstable_by_key(|request| (Reverse(self.align(request)), request.bundle, request.offsets.start));
        requests.dedup_by(|next, first| {
            let overlaps = next.bundle == first.bundle && next.offsets.start < first.offsets.end;
            if overlaps {
                first.offsets.end = first.offsets.end.max(next.offsets.end);
            }
            overlaps
        });
        let mut hits = 0;
        for n in 0..requests.len() {
            if self.find(&mut requests[n]) {
                requests.swap(hits, n);
                hits += 1;
            }
        }
        if requests[hits..]
            .iter_mut()
            .all(|request| self.cheapest(request).map(|line| self.load(request, line)).is_some())
        {
            return Ok(());
        }
        // The pool is too fragmented: empty it, and fill it from one end, the widest alignments first.
        self.evict(0..self.lines.len() as u32);
        requests.sort_unstable_by_key(|request| (Reverse(self.align(request)), request.bundle, request.offsets.start));
        let mut next = 0;
        for request in requests {
            let line = u32::next_multiple_of(next, self.align(request));
            next = line + request.offsets.len() as u32;
            if next as usize > self.lines.len() {
                return Err(Error::NoRoom);
            }
            self.load(request, line);
        }
        Ok(())
    }

    /// The first lines at which the request could lie.
    fn windows(&self, request: &Request) -> impl Iterator<Item = usize> + use<> {
        (0..(self.lines.len() + 1).saturating_sub(request.offsets.len())).step_by(self.align(request) as usize)
    }

    fn find(&mut self, request: &mut Request) -> bool {
        let holds = |first: &usize| {
            let wanted = request.offsets.clone().map(|offset| Some(Content { bundle: request.bundle, offset }));
            self.lines[*first..].iter().zip(wanted).all(|(line, wanted)| line.content == wanted)
        };
        let Some(first) = self.windows(request).find(holds) else { return false };
        request.line = first as u32;
        self.lines[first..first + request.offsets.len()].iter_mut().for_each(|line| line.used = self.inst + 1);
        true
    }

    /// The window whose needed content was used longest ago.
    fn cheapest(&self, request: &Request) -> Option<u32> {
        let age = |line: &Line| {
            if line.used > self.inst || line.content.is_some_and(|content| self.is_needed(content)) {
                line.used + self.inst
            } else {
                line.used
            }
        };
        let cost = |first: usize| self.lines[first..first + request.offsets.len()].iter().map(age).max().unwrap_or(0);
        let (cost, first) = self.windows(request).map(|first| (cost(first), first as u32)).min()?;
        (cost <= 2 * self.inst).then_some(first)
    }

    fn load(&mut self, request: &mut Request, first: u32) {
        request.line = first;
        self.clean_run(first);
        for line in 0..self.lines.len() as u32 {
            let is_stray =
                |content: Content| content.bundle == request.bundle && request.offsets.contains(&content.offset);
            if (first..first + request.offsets.len() as u32).contains(&line)
                || self.lines[line as usize].content.is_some_and(is_stray)
            {
                self.evict(line..line + 1);
            }
        }
        for (line, offset) in (first..).zip(request.offsets.clone()) {
            let content = Content { bundle: request.bundle, offset };
            if self.is_needed(content) {
                self.add_move(Direction::Fill, line, content);
            }
            self.lines[line as usize] = Line { content: Some(content), dirty: false, used: self.inst + 1 };
        }
    }

    /// Writes back the line `first` and, in the same move, the idle lines after it whose slots follow on.
    fn clean_run(&mut self, first: u32) {
        let mut next_slot = None;
        for index in (first..self.lines.len() as u32).take(MAX_RUN) {
            let Line { content: Some(content), dirty: true, used } = self.lines[index as usize] else { return };
            let slot = self.slots[content.bundle as usize] + content.offset;
            if used + IDLE > self.inst
                || next_slot.replace(slot + 1).is_some_and(|next| next != slot)
                || !self.is_needed(content)
            {
                return;
            }
            self.add_move(Direction::Spill, index, content);
            self.lines[index as usize].dirty = false;
        }
    }

    fn evict(&mut self, lines: Range<u32>) {
        for line in lines {
            let Line { content, dirty, .. } = core::mem::take(&mut self.lines[line as usize]);
            if let Some(content) = content.filter(|&content| dirty && self.is_needed(content)) {
                self.add_move(Direction::Spill, line, content);
            }
        }
    }

    fn add_move(&mut self, direction: Direction, line: u32, content: Content) {
        let bytes = self.file.register_bytes;
        let (address, slot) =
            ((self.base + line) * bytes, (self.slots[content.bundle as usize] + content.offset) * bytes);
        let before = self.inst as usize;
        match self.moves.last_mut() {
            Some(last)
                if (last.before, last.direction, last.address + last.bytes, last.slot + last.bytes)
                    == (before, direction, address, slot) =>
            {
                last.bytes += bytes;
            }
            _ => self.moves.push(Move { before, direction, address, slot, bytes }),
        }
    }
}
