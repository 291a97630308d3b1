//! Zebins: what is read is simulated, and if it can be written, reads back.
#![no_main]

use gen_zebin::Program;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(program) = Program::from_zebin(input) else { return };
    if let Ok(bytes) = program.to_zebin() {
        Program::from_zebin(&bytes).unwrap();
    }
    gen_fuzz::run(&program);
});
