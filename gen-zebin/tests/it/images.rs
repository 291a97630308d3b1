//! Images and samplers in a description, and the state that a driver gets for them.

use super::*;

pub fn program() -> Program {
    let mut kernel = Kernel::new("k", 16);
    kernel.code = vec![0x7e; 16].into();
    let access = AccessQualifier::ReadOnly;
    let mut image = Argument::new("in", ArgumentKind::Image { ty: ImageType::Image2dArray, access, surface: Some(3) });
    image.qualifiers.access = Some(access);
    kernel.add_argument(image);
    kernel.add_argument(Argument::new("how", ArgumentKind::Sampler { index: Some(0) }));
    kernel.samplers.push((1, Sampler::new(Addressing::MirroredRepeat, Filter::Linear).normalized(true)));
    for (argument, property) in [(0, Property::Layers), (0, Property::Order), (1, Property::Snaps)] {
        kernel.add_field(Content::Property { argument, property }, 4);
    }
    kernel.add_field(Content::PrintfBuffer, 8);
    let mut program = Program::new(Target::SKL);
    (program.kernels, program.strings) = (vec![kernel], b"%d\0".to_vec().into());
    program
}

#[test]
fn a_zebin_keeps_them() {
    assert_eq!(Program::from_zebin(&program().to_zebin().unwrap()).unwrap(), program());
}

#[test]
fn the_strings_of_a_program_that_does_not_print_are_constants() {
    let mut silent = program();
    silent.kernels[0].fields.pop();
    let read = Program::from_zebin(&silent.to_zebin().unwrap()).unwrap();
    assert_eq!((read.constants, read.strings), (silent.strings, Segment::default()));
}

#[test]
fn a_dispatch_has_their_tables_and_their_fields() {
    let image = Image::new(ImageType::Image2dArray, Order::Bgra, ChannelType::Unorm8, &[640, 480, 5]).unwrap();
    let (sampler, program) = (Sampler::new(Addressing::Clamp, Filter::Nearest), program());
    let (values, kernel) = ([Value::Image { address: 0x1000, image }, Value::Sampler(sampler)], &program.kernels[0]);
    let dispatch = Dispatch::new(Target::SKL, kernel, &Grid::new(&[16]), &values, &Addresses::default()).unwrap();
    assert_eq!(dispatch.images().iter().map(|it| (it.index, it.address)).collect::<Vec<_>>(), [(3, 0x1000)]);
    assert_eq!(dispatch.samplers(), [(0, sampler), kernel.samplers[0]]);
    assert_eq!(dispatch.payload()[..12], *[5, 0x10b6, !0].map(u32::to_le_bytes).as_flattened());
    assert_eq!((image.surface_format(), image.surface_size()), (0xc0, [639, 479, 4]));
    assert_eq!([sampler.state(64), kernel.samplers[0].1.state(0)], [[0, 0, 64, 0x524], [0x2_4000, 0, 0, 0x7_e049]]);
}

#[test]
fn a_format_and_a_size_must_exist() {
    let refusal =
        |order, size: &[u32]| Image::new(ImageType::Image2d, order, ChannelType::Float, size).unwrap_err().to_string();
    assert_eq!(refusal(Order::Bgra, &[1, 1]), "the format BGRA FLOAT is not supported");
    assert_eq!(refusal(Order::R, &[0, 1]), "a 2d image has a size from 1 to [16384, 16384], not [0, 1]");
}
