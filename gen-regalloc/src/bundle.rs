//! The things that get a place: runs of whole registers, made of coalesced groups and of small values packed together.

use alloc::collections::{BinaryHeap, VecDeque};
use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Reverse;
use core::ops::Range;

use crate::coalesce::Membership;
use crate::liveness::Liveness;
use crate::{File, Function};

const NONE: u32 = u32::MAX;

/// Some of a bundle's registers, for a stretch of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Piece {
    pub(crate) offset: u32,
    pub(crate) start: u32,
    pub(crate) end: u32,
    pub(crate) len: u32,
}

/// Sizes, alignments and places count registers.
#[derive(Clone, Debug)]
pub(crate) struct Bundle {
    pub(crate) len: u32,
    pub(crate) align: u32,
    pub(crate) fixed: Option<u32>,
    pub(crate) pinned: bool,
    /// What it would cost to spill.
    pub(crate) weight: u64,
    /// From its first piece's start to its last one's end.
    pub(crate) hull: Range<u32>,
    pieces: Range<u32>,
    /// `None` if it lives in memory.
    pub(crate) place: Option<u32>,
    pub(crate) spilled: bool,
}

pub(crate) struct Bundles {
    pub(crate) all: Vec<Bundle>,
    /// Sorted by bundle, offset and time; those of one bundle and offset do not overlap.
    pieces: Vec<Piece>,
    /// For each virtual register, its bundle and its first byte there.
    pub(crate) homes: Vec<(u32, u32)>,
}

impl Bundles {
    pub(crate) fn new(function: &impl Function, file: &File, liveness: &Liveness, groups: &[Membership]) -> Self {
        let regs = function.regs();
        let segments = |part| liveness.live(part).iter().chain(liveness.held(part));
        let mut hulls = vec![(NONE, 0); regs.len()];
        for (reg, member) in groups.iter().enumerate() {
            let hull = &mut hulls[member.leader as usize];
            for segment in liveness.parts_of(reg).flat_map(segments) {
                *hull = (hull.0.min(segment.start), hull.1.max(segment.end));
            }
        }
        let mut this =
            Self { all: Vec::with_capacity(regs.len()), pieces: Vec::new(), homes: vec![(NONE, 0); regs.len()] };
        let mut small = Vec::new();
        for (leader, &(start, end)) in hulls.iter().enumerate().filter(|(_, hull)| hull.0 != NONE) {
            if regs[leader].bytes() < file.register_bytes && !regs[leader].pinned {
                small.push((start, end, leader));
            } else {
                this.homes[leader] = (this.add(), 0);
            }
        }
        this.pack(function, file, small);

        let starts = this.homes.clone();
        let mut pieces = Vec::with_capacity(2 * regs.len());
        for (reg, (member, shape)) in groups.iter().zip(regs).enumerate() {
            let (index, start) = starts[member.leader as usize];
            let offset = start + member.column * shape.part_bytes;
            this.homes[reg] = (index, offset);
            let Some(bundle) = this.all.get_mut(index as usize) else { continue };
            bundle.len = bundle.len.max(file.registers_for(offset + shape.bytes()));
            bundle.align = bundle.align.max(file.registers_for(shape.align));
            bundle.fixed = shape.fixed.map(|address| file.registers_for(address));
            bundle.pinned |= shape.pinned;
            let len = file.registers_for(shape.part_bytes);
            for (n, part) in (0..).zip(liveness.parts_of(reg)) {
                let offset = offset / file.register_bytes + n * len;
                pieces.extend(
                    segments(part)
                        .map(|segment| (index, Piece { offset, start: segment.start, end: segment.end, len })),
                );
            }
        }
        this.gather(pieces);
        this
    }

    fn add(&mut self) -> u32 {
        let (hull, pieces) = (0..0, 0..0);
        self.all.push(Bundle {
            len: 1,
            align: 1,
            fixed: None,
            pinned: false,
            weight: 0,
            hull,
            pieces,
            place: None,
            spilled: false,
        });
        self.all.len() as u32 - 1
    }

    /// Packs small groups, given as (start, end, leader), into shared registers: each holds one size.
    fn pack(&mut self, function: &impl Function, file: &File, mut small: Vec<(u32, u32, usize)>) {
        small.sort_unstable();
        // Places are reused in turn, so that a value seldom has to wait for the reader of the one before it.
        let mut free = vec![VecDeque::new(); file.register_bytes.ilog2() as usize];
        let mut taken = BinaryHeap::new();
        for (start, end, leader) in small {
            while let Some(&Reverse((until, class, home))) = taken.peek()
                && until <= start
            {
                taken.pop();
                VecDeque::push_back(&mut free[class as usize], home);
            }
            let bytes = function.regs()[leader].bytes();
            let places = &mut free[bytes.ilog2() as usize];
            self.homes[leader] = places.pop_front().unwrap_or_else(|| {
                let bundle = self.add();
                places.extend((bytes..file.register_bytes).step_by(bytes as usize).map(|offset| (bundle, offset)));
                (bundle, 0)
            });
            taken.push(Reverse((end, bytes.ilog2() as u8, self.homes[leader])));
        }
    }

    fn gather(&mut self, mut pieces: Vec<(u32, Piece)>) {
        pieces
            .sort_unstable_by_key(|&(bundle, piece)| (u64::from(bundle) << 32 | u64::from(piece.offset), piece.start));
        self.pieces.reserve(pieces.len());
        for run in pieces.chunk_by(|a, b| a.0 == b.0) {
            let (first, mut hull) = (self.pieces.len(), run[0].1.start..run[0].1.end);
            for &(_, piece) in run {
                hull = hull.start.min(piece.start)..hull.end.max(piece.end);
                match self.pieces[first..].last_mut() {
                    Some(last) if last.offset == piece.offset && last.end >= piece.start => {
                        last.end = last.end.max(piece.end)
                    }
                    _ => self.pieces.push(piece),
                }
            }
            let bundle = &mut self.all[run[0].0 as usize];
            (bundle.pieces, bundle.hull) = (first as u32..self.pieces.len() as u32, hull);
        }
    }

    /// Weighs each bundle by its operands, those in loops far more.
    pub(crate) fn weigh(&mut self, function: &impl Function) {
        for block in function.blocks() {
            for operand in block.insts().flat_map(|inst| function.operands(inst)) {
                self.all[self.homes[operand.reg.index()].0 as usize].weight += 1 << (3 * block.depth.min(8));
            }
        }
    }

    #[inline]
    pub(crate) fn pieces(&self, bundle: usize) -> &[Piece] {
        let Range { start, end } = self.all[bundle].pieces;
        &self.pieces[start as usize..end as usize]
    }

    /// Whether a bundle's register `offset` holds anything that is needed, at `time`.
    pub(crate) fn is_live(&self, bundle: usize, offset: u32, time: u32) -> bool {
        let pieces = self.pieces(bundle);
        let next = pieces
            .partition_point(|piece| piece.offset + piece.len <= offset || piece.offset <= offset && piece.end <= time);
        pieces.get(next).is_some_and(|piece| piece.offset <= offset && piece.start <= time)
    }

    /// How many registers are live at each time.
    pub(crate) fn demand(&self, insts: usize) -> Vec<u32> {
        let mut demand = vec![0u32; 2 * insts + 1];
        for piece in &self.pieces {
            demand[piece.start as usize] = demand[piece.start as usize].wrapping_add(piece.len);
            demand[piece.end as usize] = demand[piece.end as usize].wrapping_sub(piece.len);
        }
        demand.iter_mut().fold(0, |sum, change| {
            *change = change.wrapping_add(sum);
            *change
        });
        demand
    }
}
