//! What random programs do not reach of images: known values, blocks, and a missing fence.

use std::fmt::Write;

use gen_compiler::ir::interp::{self, Interpreter, Launch};
use gen_compiler::zebin::{ChannelType, Image, ImageType, Order};

use super::*;

fn image(order: Order, channel: ChannelType, size: [u32; 2], texels: &[u8]) -> Argument {
    Argument::Image(Image::new(ImageType::Image2d, order, channel, &size).unwrap(), texels.to_vec())
}

/// Lines that store the first `count` results of `all` at `out`, after those of the work-items before.
fn store_results(count: u32) -> String {
    let mut text =
        format!("id: i64 = zext local_id.x\nstart: i64 = mul id, {}\nown: ptr = ptr_add out, start\n", 4 * count);
    for n in 0..count {
        writeln!(text, "r{n}: i32 = result.{n} all\np{n}: ptr = ptr_add own, {}:i64\nstore.global p{n}, r{n}", 4 * n)
            .unwrap();
    }
    text + "return\n}"
}

#[test]
fn srgb_and_depth_are_decoded() {
    let cases = [
        (
            "image2d",
            image(Order::Sbgra, ChannelType::Unorm8, [1, 1], &[255, 188, 10, 51]),
            [0.003_035_27, 0.502_886_5, 1.0, 0.2],
        ),
        ("image2d_depth", image(Order::Depth, ChannelType::Unorm16, [1, 1], &[0x33; 2]), [0.2, 0.0, 0.0, 1.0]),
    ];
    for (ty, picture, wanted) in cases {
        let text = format!(
            "kernel k(out: global, in: {ty} read_only) {{\nentry:\nall = image_read in, 0:i32, 0:i32, 0:i32\n{}",
            store_results(4)
        );
        for &target in Target::ALL {
            let mut arguments = [Argument::Buffer(vec![0; 16]), picture.clone()];
            run(Simulator::new(target), target, &text, 1, &mut arguments);
            let got = dwords(arguments[0].bytes()).into_iter().map(f32::from_bits);
            assert!(got.clone().zip(wanted).all(|(got, wanted)| (got - wanted).abs() < 1e-7), "{got:?} on {target}");
        }
    }
}

#[test]
fn the_sampler_sees_a_written_texel_only_after_a_fence() {
    let reads = ["image_read both, 0:i32, 0:i32, 0:i32", "image_sample_int both, 0x12:i32, 0.5:f32, 0.5:f32, 0.0:f32"];
    for (read, fence) in reads.into_iter().flat_map(|read| [(read, "fence.global"), (read, "")]) {
        let text = format!(
            "kernel k(out: global, both: image2d read_write) {{
            entry:
                image_write both, 0:i32, 0:i32, 0:i32, 7:i32, 0:i32, 0:i32, 0:i32
                {fence}
                all = {read}
                {}",
            store_results(1)
        );
        for &target in Target::ALL {
            let is_defined = !fence.is_empty() || read == reads[0] && target.has_load_store_cache();
            let mut arguments = [Argument::Buffer(vec![0; 4]), image(Order::R, ChannelType::Uint32, [1, 1], &[0; 4])];
            let report = run(Simulator::new(target), target, &text, 1, &mut arguments);
            assert_eq!(
                report.undefined(0).is_empty() && dwords(arguments[0].bytes()) == [7],
                is_defined,
                "`{read}` on {target}"
            );
        }
    }
}

/// Copies a block from near the corner of one image to near that of another, and stores its elements too.
fn block_copy(width: u32, bytes: u32, [columns, rows]: [u32; 2], count: u32) -> String {
    let shape = format!("{bytes}:i32, {columns}:i32, {rows}:i32");
    let elements: String = (0..count).map(|n| format!(", r{n}")).collect();
    let write = format!("image_block_write to, 8:i32, 9:i32, {shape}{elements}\nreturn");
    format!(
        "kernel k(out: global, from: image2d read_only, to: image2d write_only) subgroup_width {width} {{
        entry:
            all = image_block_read from, -4:i32, -1:i32, {shape}
            {}",
        store_results(count).replace("return", &write)
    )
}

#[test]
fn blocks_agree_with_the_interpreter() {
    const SIZE: [u32; 2] = [15, 14];
    let texels = Vec::from_iter((0..4 * SIZE[0] * SIZE[1]).map(|n| (n * 7 % 251) as u8));
    let shapes = [
        (4, [8, 8]),
        (4, [16, 4]),
        (4, [2, 16]),
        (4, [32, 2]),
        (2, [16, 2]),
        (2, [4, 16]),
        (1, [32, 4]),
        (1, [4, 8]),
        (1, [16, 8]),
    ];
    for (bytes, shape @ [columns, rows]) in shapes {
        for width in [8, 16, 32] {
            let count = columns * rows / width;
            let (text, mut wanted) = (
                block_copy(width, bytes, shape, count),
                [vec![0; (4 * count * width) as usize], texels.clone(), vec![1; texels.len()]],
            );
            let described = interp::Image {
                size: [SIZE[0], SIZE[1], 1],
                order: Order::Rgba as u32,
                channel_type: ChannelType::Unorm8 as u32,
            };
            let picture = |bytes| image(Order::Rgba, ChannelType::Unorm8, SIZE, bytes);
            let before = [Argument::Buffer(wanted[0].clone()), picture(&wanted[1]), picture(&wanted[2])];
            let [out, from, to] = &mut wanted;
            let mut passed = [
                interp::Argument::Buffer(out),
                interp::Argument::Image(described, from),
                interp::Argument::Image(described, to),
            ];
            Interpreter::new(&module(&text))
                .unwrap()
                .run("k", &Launch::new([width, 1, 1], [width, 1, 1]), &mut passed)
                .unwrap();
            assert_eq!(wanted[0][..bytes as usize], texels[..bytes as usize], "the first element repeats the corner");
            for &target in Target::ALL.iter().filter(|target| width < 32 || target.has_simd32()) {
                let mut arguments = before.clone();
                run(Simulator::new(target), target, &text, width, &mut arguments);
                assert!(
                    arguments.iter().zip(&wanted).all(|(got, wanted)| got.bytes() == wanted),
                    "{shape:?} of {bytes} at SIMD{width} on {target}"
                );
            }
        }
    }
}

#[test]
fn an_image_must_be_what_the_kernel_takes() {
    let text = "kernel k(to: image2d write_only) {\nentry:\nreturn\n}";
    let program = Compiler::new(Target::SKL).compile(&module(text)).unwrap().program;
    let line = Image::new(ImageType::Image1d, Order::R, ChannelType::Uint8, &[1]).unwrap();
    for (argument, words) in [
        (Argument::Buffer(vec![0; 4]), "must be a 2d image"),
        (Argument::Image(line, vec![0]), "must be a 2d image, not a 1d one"),
        (image(Order::Srgba, ChannelType::Unorm8, [1, 1], &[0; 4]), "the order sRGBA can only be read"),
        (image(Order::R, ChannelType::Float, [2, 1], &[0; 4]), "has 4 bytes, and a 2d R FLOAT [2, 1] image has 8"),
    ] {
        let error = Simulator::new(Target::SKL).run(&program, "k", &Grid::new(&[1]), &mut [argument]).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}
