//! SPIR-V: translated, and what is accepted is verified, compiled and simulated.
#![no_main]

use gen_compiler::spirv;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Ok(module) = spirv::translate(input, &spirv::Options::new()) {
        module.verify().unwrap();
        gen_fuzz::compile_and_run(&module, gen_fuzz::target_for(input));
    }
});
