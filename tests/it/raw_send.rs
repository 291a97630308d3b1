//! Messages that a kernel spells out itself.

use gen_compiler::ir::interp::{self, Interpreter, Launch};
use gen_sim::{Cause, Error, Request};

use super::*;

/// Sends each lane's id, and stores the reply of the lane opposite.
fn kernel(target: Target, width: u32) -> String {
    let registers = target.registers_for(4 * width);
    let descriptor = registers << 25 | registers << 20 | 0x42;
    format!(
        "kernel k(out: global) subgroup_width {width} {{
        entry:
            reply = send 8:i32, {descriptor}:i32, local_id.x
            first: i32 = result.0 reply
            other: i32 = xor lane, {}
            picked: i32 = shuffle first, other
            id: i64 = zext local_id.x
            offset: i64 = mul id, 4
            place: ptr = ptr_add out, offset
            store.global place, picked
            return
        }}",
        width - 1
    )
}

#[test]
fn the_users_unit_answers() {
    let unit = |request: &Request<'_>, reply: &mut [u8]| {
        let squares = dwords(request.payload).into_iter().flat_map(|dword| (dword * dword).to_le_bytes());
        reply.copy_from_slice(&squares.collect::<Vec<_>>());
        (request.sfid.number(), request.descriptor & 0xff) == (8, 0x42)
    };
    for width in [8, 16] {
        let wanted = Vec::from_iter((0..32).map(|id: u32| (id ^ (width - 1)).pow(2)));
        for &target in Target::ALL.iter().filter(|target| u32::from(target.native_width()) <= width) {
            let mut arguments = [Argument::Buffer(vec![0; 128])];
            run(Simulator::new(target).shared_function(&unit), target, &kernel(target, width), 32, &mut arguments);
            assert_eq!(dwords(arguments[0].bytes()), wanted, "on {target}");
        }
        let (module, mut out) = (module(&kernel(Target::SKL, width)), [0; 128]);
        let squares = |_, _, payload: &[u32]| Some(payload.iter().map(|dword| dword * dword).collect());
        let interpreter = Interpreter::new(&module).unwrap().shared_functions(&squares);
        interpreter.run("k", &Launch::new([32, 1, 1], [32, 1, 1]), &mut [interp::Argument::Buffer(&mut out)]).unwrap();
        assert_eq!(dwords(&out), wanted);
    }
}

#[test]
fn a_message_that_no_unit_knows_is_a_fault() {
    let program = Compiler::new(Target::SKL).compile(&module(&kernel(Target::SKL, 8))).unwrap().program;
    for simulator in [Simulator::new(Target::SKL), Simulator::new(Target::SKL).shared_function(&|_, _| false)] {
        let outcome = simulator.run(&program, "k", &Grid::new(&[8]), &mut [Argument::Buffer(vec![0; 32])]);
        let cause = Cause::Unsupported("the message 0x02100042 to shared function 8".into());
        assert!(matches!(outcome, Err(Error::Fault(fault)) if fault.cause == cause));
    }
}

#[test]
fn it_needs_a_fixed_width() {
    let error = Compiler::new(Target::SKL)
        .compile(&module(&kernel(Target::SKL, 8).replace("subgroup_width 8", "")))
        .unwrap_err();
    assert!(error.to_string().contains("does not require sub-groups of 8 or 16"), "{error}");
}
