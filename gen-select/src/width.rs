//! Choosing the SIMD width, and with it the size of the register file.
//!
//! The choices are ranked by the work-items that an EU then holds. An estimate of the register pressure, from the IR,
//! rules out those that cannot fit. The kernel is selected for the best of the others, and the pressure of that machine
//! IR decides between it and a later one.

use alloc::format;
use core::cmp::{Ordering, Reverse};
use core::iter::repeat_n;

use gen_ir::analysis::Loop;
use gen_ir::backend::Location;
use gen_ir::pass::Level;
use gen_ir::{Block, Id, Type};
use gen_mir::Pressure;
use smallvec::{SmallVec, smallvec};

use crate::context::Context;
use crate::demands::{forced_width, group_items};
use crate::error::{Error, within};
use crate::kernel::Lowered;

/// The registers that the payload, scalars and temporaries are expected to take.
const OVERHEAD: u32 = 8;
/// Code with more instructions than this for each access is mostly arithmetic.
const INSTRUCTIONS_PER_ACCESS: i64 = 30;
/// The most private memory for all threads together that the choice of a width may cause. A driver allocates it in one
/// piece, for every thread id.
const USUAL_PRIVATE_BYTES: u64 = 1 << 30;

/// The most register files that a target has, times the widths.
const MAX_CHOICES: usize = 16;
/// Neither a larger register file nor a quicker compile is chosen if a group could then have fewer work-items, unless
/// the kernel states its size.
const USUAL_GROUP_ITEMS: u64 = 512;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Choice {
    lanes: u8,
    registers: u16,
    /// Whether it beats SIMD8 even with some spills.
    is_worth_spills: bool,
}

/// The SIMD width for a kernel, and the size of its register file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Width {
    /// This choice, and then those to take instead if the pressure is too high.
    choices: [Option<Choice>; MAX_CHOICES],
    may_spill: bool,
}

fn listed(mut choices: impl Iterator<Item = Choice>) -> [Option<Choice>; MAX_CHOICES] {
    [(); MAX_CHOICES].map(|()| choices.next())
}

impl Width {
    /// The work-items in a hardware thread.
    pub fn lanes(self) -> u8 {
        self.choices[0].unwrap_or_default().lanes
    }

    /// The general registers of a hardware thread.
    pub fn registers(self) -> u32 {
        self.choices[0].unwrap_or_default().registers.into()
    }

    /// Whether the kernel could be narrower, or have more registers.
    pub fn can_narrow(self) -> bool {
        self.choices[1].is_some()
    }

    /// The choice to take instead, if the kernel's machine IR has too high a `pressure` with this one. Any further one
    /// has more registers.
    pub fn narrowed(self, pressure: Pressure) -> Option<Self> {
        // Code that may not spill needs slack, for the gaps between values of different sizes.
        let wanted = pressure.live + if self.may_spill { 0 } else { pressure.available / 8 };
        let (lanes, others) = (self.lanes(), self.choices[1..].iter().flatten().copied());
        let is_worth_spills = self.choices[0].is_some_and(|choice| choice.is_worth_spills);
        if wanted <= pressure.available || is_worth_spills && pressure.hides_spills {
            return None;
        }
        let needed = wanted + self.registers().saturating_sub(pressure.available);
        let helps = |choice: &Choice| match (choice.lanes.cmp(&lanes), u32::from(choice.registers)) {
            (Ordering::Less, _) => true,
            (Ordering::Equal, registers) => needed <= registers,
            (Ordering::Greater, registers) => {
                choice.is_worth_spills && needed * u32::from(choice.lanes / lanes) <= registers * 5 / 4
            }
        };
        let next = others.clone().find(helps).or(others.clone().rfind(|choice| choice.lanes == lanes))?;
        let later =
            others.skip_while(|&choice| choice != next).filter(|&it| it == next || it.registers > next.registers);
        Some(Self { choices: listed(later), ..self })
    }
}

pub(crate) fn choose(context: &Context, lowered: &Lowered) -> Result<Width, Error> {
    let (target, choices, may_spill) = (context.target, ranked(context, lowered)?, context.options.scratch);
    let per_lane = if choices.len() > 1 { bytes_per_lane(lowered) } else { 0 };
    let shared = lowered.frame.shared_register_bytes(target.register_bytes());
    let estimate =
        |width: u8| (per_lane.saturating_mul(width.into()).saturating_add(shared) / target.register_bytes()) + OVERHEAD;
    let may_fit = |&Choice { lanes, registers, is_worth_spills }: &Choice| {
        let file = context.options.registers.unwrap_or(u32::MAX).min(registers.into());
        match estimate(lanes) {
            registers if registers <= file => true,
            registers if lanes == 16 && may_spill => {
                registers <= file * 5 / 4 || is_worth_spills && registers <= 4 * file && is_mostly_arithmetic(lowered)
            }
            _ => false,
        }
    };
    let chosen = choices.iter().position(may_fit).unwrap_or(choices.len() - 1);
    Ok(Width { choices: listed(choices[chosen..].iter().copied()), may_spill })
}

/// The possible choices, the best first. There is at least one.
fn ranked(context: &Context, lowered: &Lowered) -> Result<SmallVec<[Choice; MAX_CHOICES]>, Error> {
    let (usual, mut widths) = (context.target, possible(context, lowered)?);
    let with = |registers: u32| usual.with_register_count(registers);
    let group = lowered.function.kernel().and_then(group_items).unwrap_or(USUAL_GROUP_ITEMS);
    // A width that takes two instructions for each operation nearly doubles the rest of the compile.
    if let (Level::Quick, &[widest, next, ..]) = (context.options.level, &widths[..])
        && widest > 2 * usual.native_width()
        && u64::from(usual.max_threads_per_group()) * u64::from(next) >= group
    {
        widths.remove(0);
    }
    let mut choices = SmallVec::<[_; MAX_CHOICES]>::new();
    for file in usual.register_counts().map(with) {
        // A file is no use if a larger one has room for as many threads.
        let larger = with(file.register_count() + 1);
        if larger.register_count() > file.register_count() && larger.threads_per_eu() == file.threads_per_eu() {
            continue;
        }
        let holds_group = |&&lanes: &&u8| {
            let threads = file.max_threads_per_group();
            threads >= usual.max_threads_per_group() || u64::from(threads * u32::from(lanes)) >= group
        };
        let registers = file.register_count() as u16;
        // At SIMD8 an instruction does half the work for the same issue, which SIMD32 does not gain over SIMD16. Where
        // pipes are separate, threads issue side by side, and that only tells if they are few.
        let shuns_simd8 = !usual.has_separate_pipes() || file.threads_per_eu() < usual.threads_per_eu();
        let is_worth_spills = |lanes| lanes == 16 && context.options.scratch && shuns_simd8 && widths.contains(&8);
        let choice = |&lanes: &u8| Choice { lanes, registers, is_worth_spills: is_worth_spills(lanes) };
        choices.extend(widths.iter().filter(holds_group).map(choice));
    }
    // Among equals, more threads hide latency better, and need no change of the EU's mode.
    choices.sort_by_key(|&Choice { lanes, registers, .. }| {
        (Reverse(u32::from(lanes) * with(registers.into()).threads_per_eu()), registers)
    });
    Ok(choices)
}

/// Whether the data port has the time for many spills.
fn is_mostly_arithmetic(Lowered { function, cfg, .. }: &Lowered) -> bool {
    let weigh = |&block: &Block| {
        let insts = function.insts(block);
        let accesses = insts.iter().filter(|&&id| Location::of(function, id).is_some()).count();
        (insts.len() as i64 - INSTRUCTIONS_PER_ACCESS * accesses as i64) << (3 * cfg.loop_depth(block).min(8))
    };
    cfg.order().iter().map(weigh).sum::<i64>() > 0
}

/// The widths that the demands and the limits allow, and that a group fills; the widest first. There is at least one.
fn possible(context: &Context, lowered: &Lowered) -> Result<SmallVec<[u8; 3]>, Error> {
    let (target, kernel) = (context.target, lowered.function.kernel());
    if let (Some(required), Some(asked)) = (kernel.and_then(|kernel| kernel.subgroup_width), context.options.simd)
        && required != asked
    {
        return Err(Error::Unsupported(format!("SIMD{asked} for a kernel that requires sub-groups of {required}")));
    }
    let exists =
        |width: u32| width == 8 && target.native_width() == 8 || width == 16 || width == 32 && target.has_simd32();
    let mut widths: SmallVec<[u8; 3]> = match kernel.and_then(|kernel| forced_width(context, kernel)) {
        Some(width) if !exists(width) => return Err(Error::Unsupported(format!("SIMD{width}"))),
        Some(width) => smallvec![width as u8],
        None => [32, 16, 8].into_iter().filter(|&width| exists(width.into())).collect(),
    };
    widths.retain(|&mut width| lowered.frame.row_lanes.is_none_or(|most| u32::from(width) <= most));
    let group = kernel.and_then(group_items);
    let items = |width: u8| u64::from(target.max_threads_per_group()) * u64::from(width);
    within("work-items in a group", group.unwrap_or(0), items(widths[0]))?;
    widths.retain(|&mut width| group.unwrap_or(0) <= items(width));
    let narrowest = widths[widths.len() - 1];

    let per_lane = u64::from(lowered.frame.private_bytes) * u64::from(target.thread_id_mask() + 1);
    // Intel's runtime refuses 4 GiB, and Gen7 has only twice the usual amount to map everything in.
    let most = if target.has_a64() { u32::MAX.into() } else { USUAL_PRIVATE_BYTES };
    within("bytes of private memory for all threads", per_lane * u64::from(narrowest), most)?;
    let is_filled = |width: u8| group.is_none_or(|group| group > u64::from(width / 2));
    widths.retain(|&mut width| {
        width == narrowest || is_filled(width) && per_lane * u64::from(width) <= USUAL_PRIVATE_BYTES
    });
    Ok(widths)
}

/// The most bytes that each lane holds at once, taking a value to live from its definition to its last use in the
/// layout, and through every loop that it enters.
fn bytes_per_lane(Lowered { function, cfg, frame, uniformity, usage, arena, .. }: &Lowered) -> u32 {
    let [mut starts, mut ends] = [(); 2].map(|()| arena.value_table(function, 0u32));
    let (mut block_ends, mut time) = (arena.block_table(function, 0), 0);
    for &block in cfg.order() {
        function.insts(block).iter().for_each(|&id| (time, starts[id], ends[id]) = (time + 1, time + 1, time + 1));
        time += 1;
        block_ends[block] = time;
    }
    for &block in cfg.order() {
        let block_start = block_ends[block] - function.insts(block).len() as u32 - 1;
        let needed_until = |value: Id, reader, now: u32| {
            let is_entered = |around: &&Loop| starts[value] <= block_ends[cfg.idom(around.header())];
            let entered = cfg.loops_around(reader).take_while(is_entered).last();
            entered.map_or(now, |around| block_ends[cfg.order()[around.span().end - 1]])
        };
        let is_in_loop = cfg.loop_of(block).is_some();
        for (now, &id) in (block_start + 1..).zip(function.insts(block)) {
            for &arg in function.operands(id) {
                let is_far = is_in_loop && starts[arg] <= block_start && !uniformity.is_uniform(arg);
                ends[arg] = ends[arg].max(if is_far { needed_until(arg, block, now) } else { now });
            }
        }
        for it in function.phis(block).iter().flat_map(|&phi| function.incoming(phi)) {
            ends[it.value] = ends[it.value].max(needed_until(it.value, it.from, block_ends[it.from]));
        }
    }
    let changes = arena.slice(repeat_n(0i32, time as usize + 1));
    for &id in cfg.order().iter().flat_map(|&block| function.insts(block)).filter(|&&id| !uniformity.is_uniform(id)) {
        let bytes = match function[id].ty() {
            _ if usage.count(id) == 0 || usage.is_lazy(id) => 0,
            Type::Void | Type::Bool => 0,
            // A narrow load counts as if it merges with its neighbours, though alone it fills a dword. Too low an
            // estimate is put right later, and too high a one costs the width.
            ty => ty.bytes().max(2) as i32,
        };
        changes[starts[id] as usize] += bytes;
        changes[ends[id] as usize] -= bytes;
    }
    let (_, most) = changes.iter().fold((0, 0), |(live, most), change| (live + change, most.max(live + change)));
    most as u32 + 4 * frame.arrays.iter().sum::<u32>()
}
