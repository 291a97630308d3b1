//! The `Encoder`: state, labels, far jumps, and misuse.

use gen_encode::{EncodeError, Encoder, ErrorKind, Part, SplitError, encode, validate};
use gen_isa::{
    ExecState, Flag, Instruction, Message, MessageOp, Opcode, Operand, Options, Predicate, Surface, Target, Type,
};

use crate::{lines, parse};

fn dwords(register: u16) -> Operand {
    Operand::grf(register, Type::D)
}

#[test]
fn a_state_ends_with_its_scope() {
    let mut encoder = Encoder::new(Target::SKL).compaction(false);
    encoder.with(ExecState::new(16).predicated(Predicate::Normal, Flag::F1_0).saturated(), |e| {
        e.with(ExecState::SCALAR, |e| e.mov(dwords(1), 7));
        e.mov(dwords(2), dwords(4));
    });
    encoder.mov(dwords(3), 0);
    let expected =
        ["(W) mov (1|M0) r1.0<1>:d 7:d", "(f1.0) mov (16|M0) (sat)r2.0<1>:d r4.0<8;8,1>:d", "mov (8|M0) r3.0<1>:d 0:d"];
    assert_eq!(lines(Target::SKL, encoder.finish().unwrap()), expected);
}

#[test]
fn branches_stay_right_among_compacted_instructions() {
    for &target in Target::ALL {
        let mut encoder = Encoder::new(target);
        let (back, ahead) = (encoder.label(), encoder.label());
        encoder.bind(back);
        encoder.jump(ahead);
        encoder.with(ExecState::new(target.native_width()), |e| {
            (0..3).for_each(|index| e.binary(Opcode::Add, dwords(10 + index), dwords(2), dwords(3)));
        });
        encoder.bind(ahead);
        encoder.branch(Instruction::new(Opcode::While, ExecState::new(8)), back, back);
        let listing = lines(target, encoder.finish().unwrap());
        assert_eq!([&listing[0], &listing[4]], ["(W) jmpi 40", "while (8|M0) -40"], "{target}");
    }
}

/// A branch over 320,000 bytes, ahead or back.
fn far(target: Target, opcode: Opcode) -> Result<Vec<String>, gen_encode::Error> {
    let mut encoder = Encoder::new(target);
    let (label, state) = (encoder.label(), ExecState::new(if opcode == Opcode::Jmpi { 1 } else { 8 }));
    let branch = |e: &mut Encoder| {
        e.branch(Instruction::new(opcode, state.predicated(Predicate::Normal, Flag::F0_0)), label, label)
    };
    if opcode == Opcode::While {
        encoder.bind(label)
    } else {
        branch(&mut encoder)
    }
    (0..20_000).for_each(|_| encoder.emit(Instruction::NOP));
    if opcode == Opcode::While {
        branch(&mut encoder)
    } else {
        encoder.bind(label)
    }
    let code = encoder.finish()?;
    assert_eq!(validate(target, code), []);
    Ok(lines(target, code).into_iter().filter(|line| line != "nop").collect())
}

#[test]
fn jumps_reach_past_sixteen_bits() {
    assert_eq!(far(Target::IVB, Opcode::Jmpi).unwrap(), ["(f0.0) add (1|M0) ip<1>:ud ip<0;1,0>:ud 320016:d {Switch}"]);
    assert_eq!(far(Target::HSW, Opcode::Jmpi).unwrap(), ["(f0.0) jmpi 320016"]);
    assert_eq!(
        far(Target::HSW, Opcode::While).unwrap(),
        ["(W) jmpi 32", "(W) jmpi -320016", "(f0.0) while (8|M0) -16"]
    );
    assert_eq!(far(Target::BDW, Opcode::While).unwrap(), ["(f0.0) while (8|M0) -320000"]);
    assert_eq!(far(Target::HSW, Opcode::If).unwrap_err().kind(), ErrorKind::Encode(Part::Jump.into()));
}

#[test]
fn misuse_is_an_error_and_a_reset_clears_it() {
    let mut encoder = Encoder::new(Target::IVB).padding(24);
    let foreign = Encoder::new(Target::IVB).label();
    let mut kind_of = |misuse: &dyn Fn(&mut Encoder)| {
        encoder.reset(Target::IVB);
        misuse(&mut encoder);
        encoder.finish().map(<[u8]>::len).map_err(|error| error.kind())
    };
    let foreign_of_a_known_number = |e: &mut Encoder| {
        let own = e.label();
        e.bind(own);
        e.jump(foreign);
    };
    assert_eq!(kind_of(&foreign_of_a_known_number), Err(ErrorKind::ForeignLabel));
    let stale = |e: &mut Encoder| {
        let label = e.label();
        e.reset(Target::IVB);
        e.label();
        e.bind(label);
    };
    assert_eq!(kind_of(&stale), Err(ErrorKind::ForeignLabel));
    let after_the_end = |e: &mut Encoder| {
        e.finish().unwrap();
        e.emit(Instruction::NOP);
    };
    assert_eq!(kind_of(&after_the_end), Err(ErrorKind::Finished));
    let never_bound = |e: &mut Encoder| {
        let label = e.label();
        e.jump(label);
    };
    assert_eq!(kind_of(&never_bound), Err(ErrorKind::UnboundLabel));
    let bound_twice = |e: &mut Encoder| [e.label(); 2].into_iter().for_each(|label| e.bind(label));
    assert_eq!(kind_of(&bound_twice), Err(ErrorKind::ReboundLabel));
    assert_eq!(kind_of(&|e| e.emit(parse(Target::IVB, "(W) jmpi 16"))), Err(ErrorKind::BranchWithoutLabel));
    assert!(matches!(kind_of(&|e| e.mov(dwords(200), 0)), Err(ErrorKind::Split(SplitError::Illegal(_)))));
    assert_eq!(
        kind_of(&|e| e.mov(dwords(1), dwords(2).with_stride(0).with_mme(Some(1)))),
        Err(ErrorKind::Encode(Part::Mme.into()))
    );
    let store = Message::new(MessageOp::UntypedWrite { channels: 1 }, Surface::Local, 8);
    assert!(matches!(
        kind_of(&|e| e.split_send(store, Operand::NONE, dwords(1), dwords(2))),
        Err(ErrorKind::Message(_))
    ));
    assert_eq!(kind_of(&|e| e.emit(Instruction::NOP)), Ok(16 + 24));
}

#[test]
fn a_value_that_does_not_fit_is_an_error() {
    let cases = [
        (Target::HSW, "mov (8|M0) r1.0<1>:d r[a0.8]<1,0>:d", Part::Address.into()),
        (Target::SKL, "mov (8|M0) r1.0<1>:d r[a0.0,512]<1,0>:d", Part::AddressOffset.into()),
        (Target::SKL, "mov (8|M0) r1.0<1>:d r2.0<3;1,0>:d", Part::Region.into()),
        (Target::SKL, "mov (8|M2) r1.0<1>:d 0:d", Part::ChannelOffset.into()),
        (Target::SKL, "mov (8|M0) r1.0<1>:d 0:d {@1}", Part::Swsb.into()),
        (Target::SKL, "mov (8|M0) r1.0<1>.x:d 0:d", Part::Swizzle.into()),
        (Target::SKL, "mov (8|M0) r1.0<1>:d 0:b", EncodeError::Type(Type::B)),
        (Target::SKL, "mov (8|M0) r1.0<1>:d 0x12345:d {Compacted}", EncodeError::NotCompactable),
        (Target::SKL, "send (8|M0) r1 r2 0x4C 0x02106E00", Part::ExDescriptor.into()),
        (Target::IVB, "(W) jmpi 262160", Part::Jump.into()),
        (Target::TGL, "mov (8|M0) r1.0<1>:d 0:d {@1,$2.src}", Part::Swsb.into()),
        (Target::TGL, "mov (8|M0) r1.0<1>:d 0:d {Switch}", Part::Options.into()),
        (Target::TGL, "mad (8|M0) r1.0<1>:f 1.0:f r2.0<8;1>:f r3.0<1>:f", Part::Immediate.into()),
    ];
    for (target, text, error) in cases {
        assert_eq!(encode(target, &parse(target, text)), Err(error), "{text}");
    }
}

#[test]
fn an_immediate_to_relocate_is_where_the_encoder_says() {
    let mut encoder = Encoder::new(Target::TGL);
    encoder.send(Message::scratch_read(1, 0), dwords(1), dwords(0));
    encoder.emit(Instruction::mov(ExecState::SCALAR, dwords(1), 5.into()).with_options(Options::NO_COMPACT));
    let at = encoder.last_offset() + 12;
    assert_eq!(encoder.finish().unwrap()[at..at + 4], 5u32.to_le_bytes());
}
