//! IR text: parsed, and what verifies is printed, parsed again, compiled and simulated.
#![no_main]

use gen_compiler::ir::Module;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(module) = String::from_utf8_lossy(input).parse::<Module>() else { return };
    if module.verify().is_ok() {
        module.to_string().parse::<Module>().unwrap();
        gen_fuzz::compile_and_run(&module, gen_fuzz::target_for(input));
    }
});
