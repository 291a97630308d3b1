//! `printf`, from the builder to the text.

use gen_compiler::builtins::{Library, Printable};
use gen_compiler::ir::{Builder, Global, Kernel, Module, Op, Param, Space, Type};
use gen_sim::Error;

use super::*;

/// Each work-item prints its id and `text`, and stores what the call returns.
fn printing(text: &str) -> Module {
    let (mut module, mut b) =
        (Module::new(), Builder::kernel("k", Kernel::new([Param::pointer("out", Space::Global)])));
    let [format, text] =
        ["%05u %s\n\0", text].map(|it| b.global(module.add_global(Global::constant("s", 1, it.into()))));
    let id = b.global_id(0);
    let narrow = b.convert(Op::Trunc, Type::I32, id);
    let result =
        Library::new().printf(&mut b, format, &[Printable::Number(&[narrow]), Printable::String(text)]).unwrap();
    let place = b.element(b.param(0), id, 4);
    b.store(Space::Global, place, result);
    b.ret(&[]);
    module.add_function(b.finish().unwrap());
    module
}

fn launch(target: Target, text: &str, items: u32, out: Argument) -> Result<(Report, Vec<u32>), Error> {
    let (program, mut arguments) = (Compiler::new(target).compile(&printing(text)).unwrap().program, [out]);
    let report = Simulator::new(target).strict(true).run(&program, "k", &Grid::new(&[items]), &mut arguments)?;
    Ok((report, dwords(arguments[0].bytes())))
}

#[test]
fn a_string_is_never_read_as_a_format() {
    for &target in Target::ALL {
        let (report, results) = launch(target, "%s%n 100%\0", 2, Argument::Buffer(vec![1; 8])).unwrap();
        assert_eq!(String::from_utf8(report.printed.text).unwrap(), "00000 %s%n 100%\n00001 %s%n 100%\n");
        assert_eq!((report.printed.is_incomplete, results), (false, vec![0, 0]));
    }
}

#[test]
fn a_call_that_does_not_fit_returns_minus_one() {
    const ITEMS: u32 = 160_000;
    const FITTING: usize = ((4 << 20) - 8) / 28;
    for target in [Target::IVB, Target::TGL] {
        let (report, results) = launch(target, "\0", ITEMS, Argument::Buffer(vec![1; 4 * ITEMS as usize])).unwrap();
        let lines = report.printed.text.iter().filter(|&&byte| byte == b'\n').count();
        assert_eq!((lines, report.printed.is_incomplete), (FITTING, true));
        let count = |result| results.iter().filter(|&&it| it == result).count();
        assert_eq!([count(0), count(!0)], [FITTING, ITEMS as usize - FITTING]);
    }
}

#[test]
fn a_fault_keeps_what_was_printed() {
    let mut module = printing("before\0").to_string();
    module = module.replace("    return", "    store.global 8:ptr, 1:i32 volatile\n    return");
    let program = Compiler::new(Target::SKL).compile(&module.parse().unwrap()).unwrap().program;
    match Simulator::new(Target::SKL).run(&program, "k", &Grid::new(&[1]), &mut [Argument::Buffer(vec![0; 4])]) {
        Err(Error::Fault(fault)) => assert_eq!(fault.printed, b"00000 before\n"),
        other => panic!("{other:?}"),
    }
}
