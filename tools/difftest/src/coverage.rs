//! Tests that the first seeds make each rare kind of program.

use std::collections::BTreeSet;

use gen_ir::analysis::{Cfg, Uniformity};
use gen_ir::{Block, Function, Intrinsic, Module, Op, Space, Terminator, Type, pass};
use gen_isa::Target;

use crate::tree::{Action, Node, Program};
use crate::{Case, Settings, case, generate};

/// As many as the seeded run tries.
const SEEDS: u64 = 2000;
/// How far Gen7's branches reach, in bytes.
const SHORT_REACH: usize = 256 << 10;

fn programs(targets: &[Target]) -> impl Iterator<Item = (u64, Program)> {
    (0..SEEDS).map(|seed| (seed, generate::program(seed, Settings::of_seed(seed, targets).target)))
}

fn has_action(program: &Program, is_wanted: impl Fn(&Action) -> bool) -> bool {
    let mut statements: Vec<_> = program.body.iter().collect();
    while let Some(statement) = statements.pop() {
        if is_wanted(&statement.action) {
            return true;
        }
        statements.extend(statement.blocks.iter().flatten());
    }
    false
}

fn optimised(module: &Module) -> Function {
    let (kernel, _) = module.kernels().next().unwrap();
    pass::optimise(module, kernel, pass::Level::Full, &mut |_, _| {}).unwrap()
}

fn operations(function: &Function) -> impl Iterator<Item = (Op, Type)> {
    function.blocks().flat_map(|block| function.insts(block)).map(|&id| (function[id].op(), function[id].ty()))
}

#[test]
fn a_helper_calls_another_and_returns_several_results_early() {
    let has_it_all = |helper: &Function| {
        let returns = helper.blocks().filter(|&block| matches!(helper.terminator(block), Terminator::Return(_)));
        helper.results().len() > 1
            && returns.count() > 1
            && operations(helper).any(|(op, _)| matches!(op, Op::Call(..)))
    };
    assert!((0..SEEDS).any(|seed| case(seed, Target::ALL).module.functions().any(|(_, helper)| has_it_all(helper))));
}

#[test]
fn library_functions_are_called() {
    let mut names = BTreeSet::new();
    for (_, program) in programs(Target::ALL) {
        program.visit(&mut |node| {
            if let Node::Library(function, _) = node {
                names.extend(format!("{function:?}").split('(').next().map(String::from));
            }
        });
    }
    assert_eq!(names.len(), 24, "{names:?}");
}

#[test]
fn each_operation_of_the_math_unit_outlasts_the_optimiser() {
    use Op::*;
    let singles = [FDiv, Sqrt, Rcp, Rsqrt, Exp2, Log2, Sin, Cos].map(|op| (op, Type::F32));
    let integers = [DivS, DivU, RemS, RemU].map(|op| (op, Type::I32));
    let mut missing = [&singles[..], &integers, &[(FDiv, Type::F16), (Sqrt, Type::F16)]].concat();
    for seed in 0..SEEDS {
        let found: Vec<_> = operations(&optimised(&case(seed, Target::ALL).module)).collect();
        missing.retain(|wanted| !found.contains(wanted));
        if missing.is_empty() {
            break;
        }
    }
    assert_eq!(missing, []);
}

/// The kinds of branch and loop that span the longest block of a function.
fn far_constructs(function: &Function) -> BTreeSet<&'static str> {
    let cfg = Cfg::new(function);
    let uniformity = Uniformity::new(function, &cfg);
    let filler = function.blocks().max_by_key(|&block| function.insts(block).len()).unwrap();
    let skips_filler = |&from: &Block| {
        let is_beyond = |&to: &Block| cfg.position(to) > cfg.position(filler) && cfg.loop_of(to) == cfg.loop_of(from);
        matches!(function.terminator(from), Terminator::Branch(_, targets) if targets.iter().any(is_beyond))
    };
    let branches = cfg.order()[..cfg.position(filler)].iter().copied().filter(skips_filler);
    let of_branch = |from| if uniformity.is_divergent_branch(from) { "divergent branch" } else { "uniform branch" };
    let of_loop = |around| if uniformity.is_divergent_loop(around) { "divergent loop" } else { "uniform loop" };
    branches.map(of_branch).chain(cfg.loops_around(filler).map(of_loop)).collect()
}

fn is_long(case: &Case) -> bool {
    case.compile().unwrap().kernels[0].code.bytes.len() > SHORT_REACH
}

#[test]
fn each_kind_of_branch_and_loop_is_far_on_gen7() {
    for targets in [[Target::IVB], [Target::HSW]] {
        let mut found = BTreeSet::new();
        for (seed, _) in
            programs(&targets).filter(|(_, it)| has_action(it, |action| matches!(action, Action::Filler(_))))
        {
            let case = case(seed, &targets);
            let constructs = far_constructs(&optimised(&case.module));
            if !constructs.is_subset(&found) && is_long(&case) {
                found.extend(constructs);
            }
        }
        assert_eq!(Vec::from_iter(found), ["divergent branch", "divergent loop", "uniform branch", "uniform loop"]);
    }
}

#[test]
fn the_seeded_run_has_far_branches() {
    let mut filled =
        programs(Target::ALL).filter(|(_, it)| has_action(it, |action| matches!(action, Action::Filler(_))));
    let is_gen7 = |case: &Case| [Target::IVB, Target::HSW].contains(&case.settings.target);
    assert!(filled.any(|(seed, _)| Some(case(seed, Target::ALL)).is_some_and(|case| is_gen7(&case) && is_long(&case))));
}

#[test]
fn some_programs_keep_a_thousand_booleans_live() {
    let is_crowd = |action: &Action| matches!(action, Action::Booleans(1000..));
    assert!(programs(Target::ALL).any(|(_, program)| has_action(&program, is_crowd)));
}

#[test]
fn images_printing_and_wide_atomics_outlast_the_optimiser() {
    use Intrinsic::*;
    let mut intrinsics = vec![ImageSize, ImageRead, ImageSample, ImageSampleInt, ImageWrite, PrintfBuffer];
    let mut spaces = vec![Space::Local, Space::Global];
    for seed in 0..SEEDS {
        for operation in operations(&optimised(&case(seed, Target::ALL).module)) {
            match operation {
                (Op::Intrinsic(found, _), _) => intrinsics.retain(|&it| it != found),
                (Op::Atomic(_, found), Type::I64) => spaces.retain(|&it| it != found),
                _ => {}
            }
        }
        if intrinsics.is_empty() && spaces.is_empty() {
            break;
        }
    }
    assert_eq!((intrinsics, spaces), (vec![], vec![]));
}
