//! Runs a program on its virtual registers, or on the file and the spill area as allocated. Each instruction mixes what
//! it reads into what it writes, so any value out of place shows in the trace.

use std::ops::Range;

use gen_regalloc::{Allocation, EditKind, Function, Listing, Reg, Role, Shape};

use crate::programs::Program;

const LANES: usize = 4;
/// With no allocation, each register has this many bytes of its own, and its value on the way along an edge the
/// second half of them.
const ROOM: usize = 64;

struct Machine<'a> {
    code: &'a Listing,
    allocation: Option<&'a Allocation>,
    file: Vec<u8>,
    memory: Vec<u8>,
    trace: Vec<u8>,
}

/// What each lane of each instruction reads.
pub fn trace(program: &Program, allocation: Option<&Allocation>) -> Vec<u8> {
    let code = &program.code;
    let file = vec![0xA5; ROOM * code.regs().len().max(16)];
    let mut machine = Machine { code, allocation, file, memory: vec![0x5A; 1 << 14], trace: Vec::new() };
    for (reg, fixed) in code.regs().iter().enumerate().filter_map(|(reg, shape)| Some((reg, shape.fixed_address()?))) {
        machine.file[allocation.map_or(ROOM * reg, |_| fixed as usize)..][..8].fill(reg as u8);
    }
    // The thread runs the earliest block that any lane is at.
    let (mut at, mut runs) = ([Some(0); LANES], 0);
    while let Some(block) = at.into_iter().flatten().min() {
        let lanes: Vec<usize> = (0..LANES).filter(|&lane| at[lane] == Some(block)).collect();
        machine.block(block, &lanes);
        runs += 1;
        for lane in lanes {
            let luck = (runs * 7 + block * 3 + if program.diverges[block] { lane * lane + runs * lane } else { 0 }) % 5;
            let successors = code.blocks()[block].successors();
            at[lane] =
                if luck < 3 && runs < 60 { successors.first() } else { successors.last() }.map(|&to| to as usize);
        }
    }
    machine.trace
}

/// The bytes of a part at `address` that a lane has.
fn share(shape: Shape, address: usize, lane: usize) -> Range<usize> {
    let size = shape.part_bytes() as usize;
    let (first, len) = if shape.lane_layout() == 0 { (0, size) } else { (lane * size / LANES, size / LANES) };
    address + first..address + first + len
}

impl Machine<'_> {
    fn shape(&self, reg: Reg) -> Shape {
        self.code.regs()[reg.0 as usize]
    }

    fn block(&mut self, block: usize, lanes: &[usize]) {
        let (code, is_virtual) = (self.code, self.allocation.is_none());
        let (home, on_edge) = (|reg: Reg| ROOM * reg.0 as usize, |reg: Reg| ROOM * reg.0 as usize + ROOM / 2);
        for &param in code.params(block).iter().filter(|_| is_virtual) {
            self.copy(param, home(param), on_edge(param), lanes);
        }
        for inst in code.blocks()[block].insts() {
            let edits = self.allocation.into_iter().flat_map(|allocation| allocation.edits());
            edits.filter(|edit| edit.before == inst).for_each(|edit| self.edit(edit.kind, lanes));
            if !self.allocation.is_some_and(|allocation| allocation.is_dropped(inst)) {
                self.instruction(inst, lanes);
            }
        }
        for (side, &to) in code.blocks()[block].successors().iter().enumerate().filter(|_| is_virtual) {
            for (&param, &argument) in code.params(to as usize).iter().zip(code.arguments(block, side)) {
                self.copy(param, on_edge(param), home(argument), lanes);
            }
        }
    }

    fn copy(&mut self, like: Reg, to: usize, from: usize, lanes: &[usize]) {
        let (before, shape) = (self.file.clone(), self.shape(like));
        lanes.iter().for_each(|&it| self.file[share(shape, to, it)].copy_from_slice(&before[share(shape, from, it)]));
    }

    fn edit(&mut self, kind: EditKind, lanes: &[usize]) {
        let run = |start: u32, bytes: u32| start as usize..(start + bytes) as usize;
        match kind {
            EditKind::Spill { address, slot, bytes } => {
                self.memory[run(slot, bytes)].copy_from_slice(&self.file[run(address, bytes)]);
            }
            EditKind::Fill { address, slot, bytes } => {
                self.file[run(address, bytes)].copy_from_slice(&self.memory[run(slot, bytes)]);
            }
            EditKind::Move { from, to, bytes } => self.file.copy_within(run(from, bytes), to as usize),
            EditKind::Rematerialise { inst, address } => self.constant(inst, address as usize, &[0, 1, 2, 3]),
            EditKind::Copy { param, from, to } => self.copy(param, to as usize, from as usize, lanes),
        }
    }

    fn constant(&mut self, inst: usize, address: usize, lanes: &[usize]) {
        let shape = self.shape(self.code.operands(inst)[0].reg());
        lanes.iter().for_each(|&lane| self.file[share(shape, address, lane)].fill(inst as u8));
    }

    fn address(&self, inst: usize, n: usize) -> usize {
        let operand = self.code.operands(inst)[n];
        let own = ROOM as u32 * operand.reg().0 + operand.part_range().start * self.shape(operand.reg()).part_bytes();
        self.allocation.map_or(own, |allocation| allocation.addresses(inst)[n]) as usize
    }

    /// The bytes that a lane has of the operands with these roles.
    fn bytes(&self, inst: usize, lane: usize, roles: &[Role]) -> Vec<usize> {
        let operands = self.code.operands(inst).iter().enumerate().filter(|(_, it)| roles.contains(&it.role()));
        let of = |(n, operand): (usize, &gen_regalloc::Operand)| {
            let (shape, start) = (self.shape(operand.reg()), self.address(inst, n));
            (0..operand.part_range().len())
                .flat_map(move |part| share(shape, start + part * shape.part_bytes() as usize, lane))
        };
        operands.flat_map(of).collect()
    }

    fn mix(&self, inst: usize, lane: usize, roles: &[Role]) -> u8 {
        let read = self.bytes(inst, lane, roles).into_iter().map(|byte| self.file[byte]);
        read.fold(inst as u8, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte))
    }

    fn instruction(&mut self, inst: usize, lanes: &[usize]) {
        if self.code.is_copy(inst) {
            return self.copy(self.code.operands(inst)[0].reg(), self.address(inst, 0), self.address(inst, 1), lanes);
        } else if self.code.is_rematerialisable(inst) {
            return self.constant(inst, self.address(inst, 0), lanes);
        }
        let hashes: Vec<u8> =
            lanes.iter().map(|&it| self.mix(inst, it, &[Role::Read, Role::Update, Role::LateRead])).collect();
        for (&lane, hash) in lanes.iter().zip(&hashes) {
            for (n, byte) in (0..).zip(self.bytes(inst, lane, &[Role::Def, Role::Update])) {
                self.file[byte] = hash.wrapping_add(n + lane as u8);
            }
        }
        let late: Vec<u8> = lanes.iter().map(|&lane| self.mix(inst, lane, &[Role::LateRead])).collect();
        self.trace.extend(hashes.into_iter().chain(late));
    }
}
