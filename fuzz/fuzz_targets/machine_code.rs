//! Machine code: printed, validated, given a new scoreboard, and simulated.
#![no_main]

use gen_compiler::Target;
use gen_compiler::encode::text::{Disassembler, Syntax};
use gen_compiler::encode::{self, Fault};
use gen_sim::{RawBuffer, RawLaunch, Simulator};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    for &target in Target::ALL {
        for syntax in [Syntax::Iga, Syntax::Classic] {
            _ = Disassembler::new(target).syntax(syntax).write(input, &mut String::new());
        }
        encode::validate(target, input);
        if let Ok(filled) = encode::scoreboard::fill(target, input) {
            let faults = encode::validate(target, &filled);
            assert!(!faults.iter().any(|fault| matches!(fault.error, Fault::Scoreboard(_))), "{faults:?}");
        }
        let payload = [1; 2 * 4096];
        let launch = RawLaunch::new(1, &[u32::MAX, 0xff], &payload, 4096).local_bytes(1024).scratch_bytes(2048);
        let simulator = Simulator::new(target).step_limit(gen_fuzz::STEP_LIMIT).workers(1);
        _ = simulator.run_raw(input, &launch, &mut [RawBuffer::new(vec![2; 512], 0x1_0000, &[0, 1])]);
    }
});
