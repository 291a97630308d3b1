//! The allocator through its public interface, on a machine of four lanes that no one has built.
//!
//! A random program runs twice: on its virtual registers, and on the file and spill area as allocated. Each
//! instruction mixes what it reads into what it writes, so any value out of place shows in the trace.

use gen_regalloc::{
    Allocation, Block, Direction, Error, File, Function, Listing, Operand, Reg, Role, Shape, allocate, check,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const LANES: usize = 4;
const REGISTER: u32 = 8;

/// As (bytes in a part, parts, whether each lane has its share of a part).
const SHAPES: [(u32, u8, bool); 7] =
    [(1, 1, false), (2, 1, false), (4, 1, false), (8, 1, true), (16, 1, true), (8, 3, true), (8, 1, false)];

#[derive(Clone, Debug)]
enum Statement {
    /// Registers are picked modulo their number: the destination, its role, and the sources.
    Compute(usize, bool, Vec<(usize, bool)>),
    Copy(usize, usize),
    /// The lanes of a mask run the first arm, then the others the second.
    Branch(u8, Vec<Statement>, Vec<Statement>),
    /// Each lane runs the body once more than its two bits say.
    Loop(u8, Vec<Statement>),
}

fn statements() -> impl Strategy<Value = Vec<Statement>> {
    let pick = || 0..64usize;
    let leaf = prop_oneof![
        (pick(), prop::bool::weighted(0.2), prop::collection::vec((pick(), any::<bool>()), 0..3))
            .prop_map(|(to, update, from)| Statement::Compute(to, update, from)),
        (pick(), pick()).prop_map(|(to, from)| Statement::Copy(to, from)),
    ];
    let nested = leaf.prop_recursive(3, 40, 6, |inner| {
        let body = || prop::collection::vec(inner.clone(), 0..6);
        prop_oneof![
            (0..16u8, body(), body()).prop_map(|(mask, a, b)| Statement::Branch(mask, a, b)),
            (any::<u8>(), body()).prop_map(|(trips, body)| Statement::Loop(trips, body)),
        ]
    });
    prop::collection::vec(nested, 1..25)
}

#[derive(Default)]
struct Program {
    code: Listing,
    kinds: Vec<usize>,
    /// Each operand's part, which [`Operand`] keeps to itself.
    parts: Vec<Vec<u32>>,
    blocks: Vec<(Vec<u32>, Option<u32>, u32)>,
    awaited: Option<u32>,
    depth: u32,
}

/// The instructions that the thread runs, in order, with their masks.
type Schedule = Vec<(usize, u8)>;

impl Program {
    fn new(kinds: &[usize], body: &[Statement]) -> (Self, Schedule) {
        let mut this = Self { kinds: kinds.into(), ..Self::default() };
        let mut all = Vec::new();
        for &kind in kinds {
            let (bytes, parts, by_lane) = SHAPES[kind];
            let reg = this.code.add_reg(Shape::new(bytes).parts(parts).lanes(u8::from(by_lane)));
            all.extend((0..parts).map(|part| (reg, part)));
        }
        let mut schedule: Schedule =
            all.iter().map(|&(reg, part)| (this.push(&[(reg, part, Role::Def)], false), 15)).collect();
        schedule.extend(this.lay_out(body)(15));
        schedule.extend(all.iter().step_by(2).map(|&(reg, part)| (this.push(&[(reg, part, Role::Read)], false), 15)));
        schedule.push((this.end_block(), 15));
        let mut code = Listing::new();
        this.code.regs().iter().for_each(|&shape| _ = code.add_reg(shape));
        let mut next = 0;
        for (successors, awaited, end) in &this.blocks {
            for inst in next..*end as usize {
                match this.code.operands(inst) {
                    &[to, from] if this.code.is_copy(inst) => code.push_copy(to, from),
                    operands => code.push(operands.iter().copied()),
                };
            }
            next = *end as usize;
            let block = Block::new(successors.iter().copied());
            code.end_block(awaited.map_or(block, |since| block.awaited_since(since)));
        }
        (Self { code, ..this }, schedule)
    }

    fn push(&mut self, operands: &[(Reg, u8, Role)], is_copy: bool) -> usize {
        self.parts.push(operands.iter().map(|&(_, part, _)| part.into()).collect());
        let operands: Vec<Operand> =
            operands.iter().map(|&(reg, part, role)| Operand::new(reg, role).parts(part, 1)).collect();
        (if is_copy { self.code.push_copy(operands[0], operands[1]) } else { self.code.push(operands) }) as usize
    }

    fn end_block(&mut self) -> usize {
        let last = self.push(&[], false);
        self.blocks.push((Vec::new(), self.awaited.take(), last as u32 + 1));
        last
    }

    fn pick(&self, number: usize) -> (Reg, u8) {
        let reg = number % self.kinds.len();
        (Reg(reg as u32), (number / self.kinds.len()) as u8 % SHAPES[self.kinds[reg]].1)
    }

    fn shape(&self, reg: Reg) -> (u32, u8, bool) {
        SHAPES[self.kinds[reg.0 as usize]]
    }

    /// Appends the code, and gives what runs of it under a mask.
    fn lay_out(&mut self, body: &[Statement]) -> Box<dyn Fn(u8) -> Schedule> {
        let steps: Vec<_> = body.iter().map(|statement| self.statement(statement)).collect();
        Box::new(move |mask| steps.iter().filter(|_| mask != 0).flat_map(|step| step(mask)).collect())
    }

    /// A register without lanes is only written outside branches and loops, or it would have no one value.
    fn statement(&mut self, statement: &Statement) -> Box<dyn Fn(u8) -> Schedule> {
        let number = |this: &Self| this.blocks.len() as u32;
        let inst = match *statement {
            Statement::Compute(to, update, ref from) => {
                let (reg, part) = self.pick(to);
                let source = |&(number, late): &(usize, bool)| (self.pick(number), late && self.pick(number).0 != reg);
                let sources = from
                    .iter()
                    .map(source)
                    .map(|((reg, part), late)| (reg, part, if late { Role::LateRead } else { Role::Read }));
                let operands: Vec<_> =
                    [(reg, part, if update { Role::Update } else { Role::Def })].into_iter().chain(sources).collect();
                self.push(&operands[usize::from(!self.may_write(reg))..], false)
            }
            Statement::Copy(to, from) => {
                let ((to, part), (from, other)) = (self.pick(to), self.pick(from));
                let operands = [(to, part, Role::Def), (from, other, Role::Read)];
                let alike = (self.shape(to).0, self.shape(to).2) == (self.shape(from).0, self.shape(from).2);
                self.push(&operands[usize::from(!self.may_write(to))..], alike && self.may_write(to))
            }
            Statement::Branch(taken, ref first, ref second) => {
                let (head, branch) = (number(self), self.end_block());
                self.depth += 1;
                let (first, first_block, first_end) = (self.lay_out(first), number(self), self.end_block());
                self.awaited = Some(branch as u32);
                let (second, second_block, second_end) = (self.lay_out(second), number(self), self.end_block());
                (self.depth, self.awaited) = (self.depth - 1, Some(first_end as u32));
                self.blocks[head as usize].0 = vec![head + 1, first_block + 1];
                [first_block, second_block]
                    .into_iter()
                    .for_each(|block| self.blocks[block as usize].0 = vec![second_block + 1]);
                let arm =
                    |body: Schedule, end: usize, mask: u8| body.into_iter().chain((mask != 0).then_some((end, mask)));
                return Box::new(move |mask| {
                    let arms = arm(first(mask & taken), first_end, mask & taken).chain(arm(
                        second(mask & !taken),
                        second_end,
                        mask & !taken,
                    ));
                    [(branch, mask)].into_iter().chain(arms).collect()
                });
            }
            Statement::Loop(trips, ref body) => {
                let (before, entry) = (number(self), self.end_block());
                self.depth += 1;
                let (body, latch, back) = (self.lay_out(body), number(self), self.end_block());
                (self.depth, self.awaited) = (self.depth - 1, Some(entry as u32 + 1));
                self.blocks[before as usize].0 = vec![before + 1];
                self.blocks[latch as usize].0 = vec![before + 1, latch + 1];
                let staying = move |trip: u8| {
                    (0..LANES).filter(|lane| trips >> (2 * lane) & 3 >= trip).fold(0, |mask, lane| mask | 1 << lane)
                };
                return Box::new(move |mask| {
                    let rounds = (0..4).map(|trip| mask & staying(trip)).filter(|&mask| mask != 0);
                    [(entry, mask)]
                        .into_iter()
                        .chain(rounds.flat_map(|mask| body(mask).into_iter().chain([(back, mask)])))
                        .collect()
                });
            }
        };
        Box::new(move |mask| vec![(inst, mask)])
    }

    fn may_write(&self, reg: Reg) -> bool {
        self.depth == 0 || self.shape(reg).2
    }

    /// What each lane of each instruction reads. With no allocation, every register has bytes of its own.
    fn trace(&self, schedule: &Schedule, allocation: Option<&Allocation>) -> Vec<u8> {
        let (mut file, mut memory, mut trace) = (vec![0xA5u8; 1 << 12], vec![0x5Au8; 1 << 14], Vec::new());
        for &(inst, mask) in schedule {
            for step in allocation.iter().flat_map(|allocation| allocation.moves()).filter(|step| step.before == inst) {
                let (registers, slots) = (
                    &mut file[step.address as usize..][..step.bytes as usize],
                    &mut memory[step.slot as usize..][..step.bytes as usize],
                );
                if step.direction == Direction::Spill {
                    slots.copy_from_slice(registers)
                } else {
                    registers.copy_from_slice(slots)
                }
            }
            let operands = self.code.operands(inst);
            let bytes = |n: usize, lane: usize| {
                let (size, _, by_lane) = self.shape(operands[n].reg());
                let start = allocation.map_or(64 * operands[n].reg().0 + size * self.parts[inst][n], |allocation| {
                    allocation.addresses(inst)[n]
                }) as usize;
                let share = if by_lane { size as usize / LANES } else { size as usize };
                let first = start + if by_lane { lane * share } else { 0 };
                first..first + share
            };
            let lanes: Vec<usize> = (0..LANES).filter(|lane| mask >> lane & 1 == 1).collect();
            let mix = |file: &[u8], lane: usize, roles: &[Role]| {
                let read = (0..operands.len())
                    .filter(|&n| roles.contains(&operands[n].role()))
                    .flat_map(|n| file[bytes(n, lane)].to_vec());
                read.fold(inst as u8, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte))
            };
            let before = file.clone();
            for &lane in &lanes {
                let hash = mix(&before, lane, &[Role::Read, Role::Update, Role::LateRead]);
                trace.extend((!self.code.is_copy(inst)).then_some(hash));
                if self.code.is_copy(inst) {
                    file[bytes(0, lane)].copy_from_slice(&before[bytes(1, lane)]);
                } else if operands.first().is_some_and(|first| matches!(first.role(), Role::Def | Role::Update)) {
                    file[bytes(0, lane)]
                        .iter_mut()
                        .zip(0..)
                        .for_each(|(byte, n)| *byte = hash.wrapping_add(n + lane as u8));
                }
            }
            trace.extend(lanes.iter().map(|&lane| mix(&file, lane, &[Role::LateRead])));
        }
        trace
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn allocated_code_reads_what_virtual_code_does(kinds in prop::collection::vec(0..SHAPES.len(), 1..24), body in statements(), registers in 7..40u32) {
        let (program, schedule) = Program::new(&kinds, &body);
        let file = File::new(registers, REGISTER);
        let allocation = allocate(&program.code, &file)?;
        check(&program.code, &file, &allocation)?;
        prop_assert_eq!(program.trace(&schedule, Some(&allocation)), program.trace(&schedule, None));
    }
}

/// `a` and `b` are defined and then read, one after the other or `together`.
fn two_values(together: bool) -> Listing {
    let mut code = Listing::new();
    let [a, b] = [(); 2].map(|()| code.add_reg(Shape::new(REGISTER)));
    let middle = if together { [Operand::def(b), Operand::read(a)] } else { [Operand::read(a), Operand::def(b)] };
    [Operand::def(a), middle[0], middle[1], Operand::read(b)].into_iter().for_each(|operand| _ = code.push([operand]));
    code.end_block(Block::new([]));
    code
}

#[test]
fn the_checker_finds_a_shared_register() {
    let file = File::new(1, REGISTER);
    let shared = allocate(&two_values(false), &file).unwrap();
    assert_eq!(check(&two_values(false), &file, &shared), Ok(()));
    assert_eq!(check(&two_values(true), &file, &shared), Err(Error::Lost { inst: 1, reg: Reg(0) }));
}

#[test]
fn the_checker_finds_a_write_over_waiting_lanes() {
    // `kept` is needed only in the last block, and the middle one writes `other` on its way elsewhere.
    let program = |waits: bool| {
        let mut code = Listing::new();
        let [kept, other] = [(); 2].map(|()| code.add_reg(Shape::new(REGISTER)));
        code.push([Operand::def(kept)]);
        let branch = code.push([]);
        code.end_block(Block::new([1, 2]));
        code.push([Operand::def(other)]);
        code.push([Operand::read(other)]);
        code.end_block(Block::new([]));
        code.push([Operand::read(kept)]);
        code.end_block(if waits { Block::new([]).awaited_since(branch) } else { Block::new([]) });
        code
    };
    let file = File::new(1, REGISTER).with_spilling(false);
    let shared = allocate(&program(false), &file).unwrap();
    assert_eq!(check(&program(true), &file, &shared), Err(Error::Lost { inst: 2, reg: Reg(0) }));
    assert_eq!(allocate(&program(true), &file), Err(Error::Pressure { wanted: 2, registers: 1 }));
}

#[test]
fn a_description_that_contradicts_itself_is_an_error() {
    let attempt = |shape: Shape, operand: Operand, successor: Option<u32>| {
        let mut code = Listing::new();
        code.add_reg(shape);
        code.push([operand]);
        code.end_block(Block::new(successor));
        allocate(&code, &File::new(4, REGISTER)).map(drop)
    };
    let (shape, read) = (Shape::new(REGISTER), Operand::read(Reg(0)));
    assert_eq!(attempt(shape, read, None), Ok(()));
    assert_eq!(attempt(Shape::new(0), read, None), Err(Error::Shape(Reg(0))));
    assert_eq!(attempt(shape.fixed(4 * REGISTER), read, None), Err(Error::Shape(Reg(0))));
    assert_eq!(attempt(shape, Operand::read(Reg(1)), None), Err(Error::Operand(0)));
    assert_eq!(attempt(shape, read.parts(1, 1), None), Err(Error::Operand(0)));
    assert_eq!(attempt(shape, Operand::def(Reg(0)), None), Err(Error::Block(0)));
    assert_eq!(attempt(shape, read, Some(1)), Err(Error::Block(0)));
}
