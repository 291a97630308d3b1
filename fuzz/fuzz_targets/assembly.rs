//! Assembly text: what assembles is validated, and its listing assembles too. A lone instruction also meets the
//! splitter and the `Encoder`.
#![no_main]

use gen_compiler::Target;
use gen_compiler::encode::{self, Encoder, text};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let source = String::from_utf8_lossy(input);
    for &target in Target::ALL {
        match encode::assemble(target, &source) {
            Ok(code) => {
                encode::validate(target, &code);
                let listing = encode::disassemble(target, &code).unwrap();
                text::Assembler::new(target).numeric_labels(true).assemble(&listing).unwrap();
            }
            Err(error) => assert!(source.get(error.span()).is_some()),
        }
        if let Ok(instruction) = text::parse(target, &source) {
            let mut encoder = Encoder::new(target);
            encoder.emit(instruction);
            if let Ok(code) = encoder.finish() {
                assert_eq!(encode::validate(target, code), []);
            }
        }
    }
});
