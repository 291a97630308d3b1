//! The public builder: its blocks, fields, arrays and messages on every target and width, and its mistakes.

use gen_isa::payload::Content;
use gen_isa::{CondMod, Opcode, Target, Type};
use gen_mir::{Context, Divergence, Function, Options, Space};
use gen_select::{Builder, Value};
use gen_sim::{Argument, Simulator};
use gen_zebin::{Access, ArgumentKind, Grid, Kernel, Program};

/// `data[id] = data[id] + step * max(id, 1)`, by a loop that lanes leave at different times and an array in registers.
fn repeated_sum(b: &mut Builder) {
    let (id, step) = (b.local_ids(0), b.field(Content::Value { argument: 1, start: 0 }, 4, Type::UD));
    let (offset, zero, array, second) =
        (b.vector(Type::UD), b.scalar(Type::UD), b.array(8, Type::UD), b.scalar(Type::UW));
    b.op(Opcode::Shl, offset, [id, 2u16.into()]);
    b.mov(zero, 0u32.into());
    b.mov(second, 4u16.into());
    b.indirect_write(array, second, step);
    let loaded = b.load(Space::Surface(0), offset, Type::UD);
    let [body, exit] = [(); 2].map(|()| b.add_block());
    b.jump(body, &[loaded, zero]);

    b.switch_to(body);
    let [sum, next_sum] = [(); 2].map(|()| b.vector(Type::UD));
    let [round, next_round, step] = [(); 3].map(|()| b.scalar(Type::UD));
    [sum, round].into_iter().for_each(|param| b.param(param));
    b.indirect_move(step, array, second);
    b.op(Opcode::Add, next_sum, [sum, step]);
    b.op(Opcode::Add, next_round, [round, 1u32.into()]);
    let again = b.compare(CondMod::Lt, next_round, id);
    b.branch(again, Divergence::Divergent, [(body, &[next_sum, next_round]), (exit, &[])]);

    b.switch_to(exit);
    b.store(Space::Surface(0), offset, next_sum);
    b.end();
}

#[test]
fn a_loop_runs_on_every_target_and_width() {
    let everywhere = Target::ALL.iter().flat_map(|&target| [8, 16, 32].map(|width| (target, width)));
    let exists =
        |&(target, width): &(Target, u8)| width >= target.native_width() && (width < 32 || target.has_simd32());
    for (target, width) in everywhere.filter(exists) {
        let mut function = Function::new(target, width);
        function.frame.uses_local_ids = true;
        let mut builder = Builder::new(&mut function);
        repeated_sum(&mut builder);
        builder.finish().unwrap();

        let mut kernel = Kernel::new("k", width.into());
        kernel.code = Context::new(Options::new().check(true)).compile(&mut function).unwrap().bytes.into();
        kernel.fields = function.frame.fields;
        for kind in
            [ArgumentKind::Buffer { access: Access::ReadWrite, surface: Some(0) }, ArgumentKind::Value { size: 4 }]
        {
            kernel.add_argument(gen_zebin::Argument::new("", kind));
        }
        let mut program = Program::new(target);
        program.kernels.push(kernel);
        let mut arguments = [Argument::Buffer([9, 0, 0, 0].repeat(40)), Argument::Bytes(vec![3, 0, 0, 0])];
        Simulator::new(target).strict(true).run(&program, "k", &Grid::new(&[40]).local(&[40]), &mut arguments).unwrap();
        let results = arguments[0].bytes().iter().step_by(4).copied();
        assert!(results.eq((0..40).map(|id: u8| 9 + 3 * id.max(1))), "{target} SIMD{width}");
    }
}

#[test]
fn an_address_may_be_stored_at_itself() {
    let mut function = Function::new(Target::SKL, 16);
    let mut b = Builder::new(&mut function);
    let address = b.vector(Type::UD);
    b.mov(address, b.header(1));
    b.store(Space::Local, address, address);
    b.end();
    b.finish().unwrap();
    assert!(Context::new(Options::new().check(true)).compile(&mut function).is_ok());
}

#[test]
fn the_first_mistake_is_kept() {
    let mistake = |width: u8, write: fn(&mut Builder)| {
        let mut function = Function::new(Target::SKL, width);
        let mut builder = Builder::new(&mut function);
        write(&mut builder);
        builder.finish().unwrap_err().to_string()
    };
    let in_last_quarter = |b: &mut Builder| b.with(|state| state.quarter(3), |b| b.mov(Value::null(Type::D), 0.into()));
    assert_eq!(mistake(16, in_last_quarter), "instruction 0 of b0: an instruction has lanes that the function lacks");
    assert!(mistake(0, |b| _ = b.vector(Type::D)).ends_with("there is no SIMD0"));
    assert!(mistake(8, |b| _ = b.local_ids(0)).ends_with("need `Frame::uses_local_ids`"));
    assert!(mistake(8, |b| b.switch_to(gen_mir::Block::ENTRY.next())).ends_with("the function has no b1"));
    assert!(mistake(8, |b| b.jump(gen_mir::Block::ENTRY, &[1.into()])).ends_with("copy it to one"));
    assert!(mistake(8, |b| _ = b.load(Space::Flat64, b.header(0), Type::D)).ends_with("addresses of 8 bytes"));
    assert!(mistake(8, |b| _ = b.convert(Type::HF, 1.0f64.into())).ends_with("with one rounding"));
}
