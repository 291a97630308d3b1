//! Sampled and storage textures.

use gen_compiler::zebin::{Addressing, ChannelType, Filter, Image, ImageType, Order, Sampler};

use super::*;

fn check(module: &Module) {
    let image = |channel, texels: &[u32]| {
        Argument::Image(Image::new(ImageType::Image2d, Order::R, channel, &[4, 2]).unwrap(), bytes(texels))
    };
    let texel = |x: u32, y: u32| (10 * (y % 2) + x % 4 * 2) as f32;
    let places = || (0..8).map(|n| (n % 4, n / 4));
    let wanted =
        places().flat_map(|(x, y)| [(texel(x, y) + texel(x + 1, y)) / 2.0, texel(x, y), texel(x, y + 1), 104.0]);
    for &target in Target::ALL {
        let program = Compiler::new(target).compile(module).unwrap_or_else(|error| panic!("{error}")).program;
        let mut arguments = [
            Argument::Buffer(vec![0; 128]),
            image(ChannelType::Float, &Vec::from_iter(places().map(|(x, y)| texel(x, y).to_bits()))),
            Argument::Sampler(Sampler::new(Addressing::Repeat, Filter::Linear).normalized(true)),
            image(ChannelType::Uint32, &[100; 8]),
        ];
        Simulator::new(target).strict(true).run(&program, "main", &Grid::new(&[4, 2]), &mut arguments).unwrap();
        let got = crate::dwords(arguments[0].bytes()).into_iter().map(f32::from_bits);
        assert_eq!(Vec::from_iter(got), Vec::from_iter(wanted.clone()), "on {target}");
        assert_eq!(arguments[3].bytes(), bytes(&[104; 8]));
    }
}

#[test]
fn in_wgsl() {
    check(&wgsl::translate(include_str!("../../shaders/textures.wgsl"), &wgsl::Options::new()).unwrap());
}

#[test]
#[ignore = "needs glslang-tools"]
fn in_glsl() {
    check(&spirv::translate(&glslang("textures"), &spirv::Options::new()).unwrap());
}
