//! Instructions per second through each stage, beside a plain copy of the same bytes as the floor.
//!
//! With `CODEC_REPEAT=stage:target:times` it runs just that stage, unmeasured, for a profiler such as callgrind.

use std::hint::black_box;

use criterion::{Criterion, Throughput};
use gen_encode::text::{self, Disassembler};
use gen_encode::{Decoder, Encoder, assemble, compact, encode, fit, validate};
use gen_isa::{Instruction, Message, MessageOp, Operand, Surface, Target, Type};

/// The arithmetic of a typical loop body. The last line has to be split.
const BODY: &str = "
    (W) mul (1|M0) r3.0<1>:d r9.1<0;1,0>:d r8.2<0;1,0>:uw
    add (16|M0) r4.0<1>:d r3.0<0;1,0>:d r1.0<1;1,0>:uw
    shl (16|M0) r12.0<1>:d r4.0<1;1,0>:d 2:w
    cmp (16|M0) (lt)f1.0 null<1>:d r4.0<1;1,0>:d r9.0<0;1,0>:d
    mov (16|M0) r14.0<1>:f r20.0<1;1,0>:d
    mul (16|M0) r16.0<1>:f r14.0<1;1,0>:f 0.5:f
    mad (16|M0) r18.0<1>:f r18.0<8;1>:f r16.0<8;1>:f r9.3<0>:f
    (f1.0) sel (16|M0) r22.0<1>:f r18.0<1;1,0>:f -r16.0<1;1,0>:f
    and (16|M0) r24.0<1>:d r4.0<1;1,0>:d 255:d
    mov (16|M0) r26.0<2>:w r24.0<1;1,0>:d
    add (16|M0) r28.0<1>:f r22.0<1;1,0>:f r14.0<1;1,0>:f
    xor (16|M0) r30.0<1>:ud r24.0<1;1,0>:ud r12.0<1;1,0>:ud
    (W) add (1|M0) r3.1<1>:d r3.1<0;1,0>:d 1:d
    add (32|M0) r40.0<1>:f r44.0<1;1,0>:f r48.0<1;1,0>:f";

type Stage<'a> = (&'static str, Box<dyn FnMut() + 'a>);

/// A program in each of its forms.
struct Sample {
    target: Target,
    stated: Vec<Instruction>,
    pieces: Vec<Instruction>,
    full: Vec<u8>,
    code: Vec<u8>,
    text: String,
}

impl Sample {
    fn new(target: Target) -> Self {
        let load =
            Message::new(MessageOp::UntypedRead { channels: 1 }, Surface::Bound(0), 16).send_info(target).unwrap();
        let mut body: Vec<_> = BODY.lines().skip(1).map(|line| text::parse(target, line).unwrap()).collect();
        let register = |number| Operand::grf(number, Type::UD);
        body.insert(3, Instruction::send(target, body[2].state, register(20), register(12), Operand::NONE, load));
        let (stated, mut pieces, mut encoder) = (body.repeat(64), Vec::new(), Encoder::new(target));
        for instruction in &stated {
            gen_encode::split(target, &fit(target, instruction), &mut pieces).unwrap();
            encoder.emit(*instruction);
        }
        let full = pieces.iter().flat_map(|piece| encode(target, piece).unwrap().to_vec()).collect();
        let code = encoder.finish().unwrap().to_vec();
        Self { target, stated, pieces, full, text: gen_encode::disassemble(target, &code).unwrap(), code }
    }

    /// Each stage by name. All go through the same machine instructions.
    fn stages(&self) -> Vec<Stage<'_>> {
        let (target, mut copy, mut out, mut listing) = (self.target, Vec::new(), Vec::new(), String::new());
        let mut encoder = Encoder::new(target);
        let plain = move || {
            out.clear();
            self.pieces.iter().for_each(|piece| encode(target, piece).unwrap().append_to(&mut out));
            black_box(&out);
        };
        let checked = move || {
            encoder.reset(target);
            self.stated.iter().for_each(|&instruction| encoder.emit(instruction));
            black_box(encoder.finish().unwrap());
        };
        let mut pieces = Vec::new();
        let split = move || {
            pieces.clear();
            self.stated
                .iter()
                .for_each(|whole| _ = gen_encode::split(target, &fit(target, whole), &mut pieces).unwrap());
            black_box(&pieces);
        };
        let print = move || {
            listing.clear();
            Disassembler::new(target).write(&self.code, &mut listing).unwrap();
        };
        let decode = move || {
            let mut decoder = Decoder::new(target, &self.code);
            while black_box(&decoder.next()).is_some() {}
        };
        let full = move || self.full.as_chunks().0.iter().map(|&bytes| u128::from_le_bytes(bytes));
        vec![
            ("copy", Box::new(move || black_box(&mut copy).clone_from(&self.full))),
            ("encode", Box::new(plain)),
            ("split", Box::new(split)),
            ("encoder", Box::new(checked)),
            ("compact", Box::new(move || full().for_each(|bits| _ = black_box(compact(target, bits))))),
            ("decode", Box::new(decode)),
            ("validate", Box::new(move || assert!(validate(target, &self.code).is_empty()))),
            ("print", Box::new(print)),
            ("parse", Box::new(move || _ = black_box(assemble(target, &self.text).unwrap()))),
        ]
    }
}

fn repeat(request: &str) -> Option<()> {
    let [name, target, times] = request.split(':').collect::<Vec<_>>().try_into().ok()?;
    let sample = Sample::new(target.parse().ok()?);
    let (_, mut stage) = sample.stages().into_iter().find(|stage| stage.0 == name)?;
    (0..times.parse().ok()?).for_each(|_: u32| stage());
    println!("{} instructions each time", sample.pieces.len());
    Some(())
}

fn main() {
    if let Ok(request) = std::env::var("CODEC_REPEAT") {
        return repeat(&request).expect("CODEC_REPEAT is stage:target:times");
    }
    let mut criterion = Criterion::default().configure_from_args();
    for target in [Target::SKL, Target::TGL] {
        let sample = Sample::new(target);
        let mut group = criterion.benchmark_group(target.name());
        group.throughput(Throughput::Elements(sample.pieces.len() as u64));
        for (name, mut stage) in sample.stages() {
            group.bench_function(name, |bencher| bencher.iter(&mut stage));
        }
    }
    criterion.final_summary();
}
