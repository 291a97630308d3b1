//! Images, samplers and `printf` in `genc run`.

use png::{BitDepth, ColorType};
use serde_json::{Value, json};

use crate::folder::Folder;

/// Copies each texel from the one to its left.
const SHIFT: &str = "@group(0) @binding(0) var source: texture_2d<f32>;
    @group(0) @binding(1) var how: sampler;
    @group(0) @binding(2) var result: texture_storage_2d<rgba8unorm, write>;
    @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
        let at = (vec2f(id.xy) + vec2(-0.5, 0.5)) / vec2f(textureDimensions(source));
        textureStore(result, id.xy, textureSampleLevel(source, how, at, 0));
    }";

/// A picture of two pixels.
fn png(colour: ColorType, depth: BitDepth, data: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 2, 1);
    encoder.set_color(colour);
    encoder.set_depth(depth);
    if colour == ColorType::Indexed {
        encoder.set_palette(&[10, 10, 10, 200, 200, 200]);
    }
    encoder.write_header().unwrap().write_image_data(data).unwrap();
    file
}

fn shifted(folder: &Folder, source: &str) -> String {
    let output =
        folder.ok(&format!("run k.wgsl -t skl --global 2,1 {source} repeat,nearest,normalized 2x1 --out-dir out"));
    output.lines().next().unwrap().into()
}

#[test]
fn every_kind_of_png_gives_the_same_picture() {
    use {BitDepth::*, ColorType::*};
    let folder = Folder::with(&[("k.wgsl", SHIFT.as_bytes())]);
    let wanted = "result: u8[1, 2, 4] = [200, 200, 200, 255, 10, 10, 10, 255]";
    for file in [
        png(Rgba, Eight, &[10, 10, 10, 255, 200, 200, 200, 255]),
        png(Rgb, Eight, &[10, 10, 10, 200, 200, 200]),
        png(Grayscale, Eight, &[10, 200]),
        png(GrayscaleAlpha, Sixteen, &[10, 1, 255, 255, 200, 255, 255, 255]),
        png(Indexed, One, &[0b0100_0000]),
    ] {
        folder.write("In.PNG", file);
        assert_eq!(shifted(&folder, "In.PNG"), wanted);
    }
    folder.write("again.png", folder.read("out/result.png"));
    assert_eq!(shifted(&folder, "again.png"), "result: u8[1, 2, 4] = [10, 10, 10, 255, 200, 200, 200, 255]");
    assert_eq!(shifted(&folder, "again.png:sRGBA"), "result: u8[1, 2, 4] = [1, 1, 1, 255, 147, 147, 147, 255]");
}

#[test]
fn a_launch_file_saves_an_image_as_its_name_says() {
    let folder = Folder::with(&[("k.wgsl", SHIFT.as_bytes()), ("in.bin", &[1, 2, 3, 4, 5, 6, 7, 8])]);
    let raw = json!({"image": "in.bin", "type": "2d", "order": "BGRA", "channel": "UNORM_INT8", "size": [2, 1]});
    let launch = |source: Value, save: &str| {
        let sampler = json!({"sampler": {"normalized": true, "addressing": "repeat", "filter": "nearest"}});
        let mut result = raw.clone();
        result["save"] = save.into();
        json!({"kernel": "main", "global": [2, 1], "args": [source, sampler, result]})
    };
    let launches = [
        launch(raw.clone(), "a.npy"),
        launch(json!({"image": "a.npy", "order": "BGRA"}), "b.png"),
        launch(json!({"image": "b.png"}), "c.bin"),
    ];
    folder.write("l.json", Value::from_iter(launches).to_string());
    folder.ok("run k.wgsl -t tgl --launch l.json");
    assert_eq!(folder.read("c.bin"), [5, 6, 7, 8, 1, 2, 3, 4]);
}

#[test]
fn a_wrong_image_or_sampler_is_named() {
    let picture = png(ColorType::Rgb, BitDepth::Eight, &[0; 6]);
    let folder = Folder::with(&[
        ("k.wgsl", SHIFT.as_bytes()),
        ("a.png", &picture),
        ("cut.png", &picture[..40]),
        ("a.bin", &[0; 8]),
    ]);
    for (words, wanted) in [
        ("cut.png clamp,linear", "cut.png: the PNG file cannot be read"),
        ("a.png:R clamp,linear", "the file holds u8[1, 2, 3]"),
        ("a.png:RGBA,FLOAT clamp,linear", "the file holds u8[1, 2, 4]"),
        ("a.bin clamp,linear", "needs an order, a channel type and a size"),
        ("2x1:RGB clamp,linear", "the channel order `RGB` is not supported"),
        ("2x1:BGRA,FLOAT clamp,linear", "the format BGRA FLOAT is not supported"),
        ("16384x16384:RGBA,FLOAT clamp,linear", "over the limit of 1 GiB"),
        ("2x1 wrap,linear", "the addressing `wrap` is not supported"),
        ("2x1 repeat,linear", "needs normalized coordinates"),
    ] {
        let errors = folder.fails(1, &format!("run k.wgsl -t skl --global 2,1 {words} 2x1"));
        assert!(errors.contains(wanted), "{words}: {errors}");
    }
}

#[test]
fn json_describes_images_and_samplers() {
    let text = Folder::with(&[("k.wgsl", SHIFT.as_bytes())]).ok("compile k.wgsl -t skl --emit json -o -");
    let kernel = &serde_json::from_str::<Value>(&text).unwrap()["kernels"][0];
    let argument = |index: usize, keys: [&str; 2]| json!(keys.map(|key| &kernel["arguments"][index][key]));
    assert_eq!(argument(1, ["kind", "index"]), json!(["sampler", 0]));
    assert_eq!(argument(2, ["type", "surface"]), json!(["2d", 1]));
    assert!(text.contains("image_width") && !text.contains("unknown"), "{text}");
}

#[test]
#[ignore = "needs clang-15 and llvm-spirv-15"]
fn printed_text_is_shown_or_saved() {
    let source = br#"kernel void k(int n) { printf("%s %.1f %v2d\n", "%d", n / 2.0f, (int2)(n, -n)); }"#;
    let launch = json!({"kernel": "k", "global": [1], "args": [{"bytes": "05000000"}], "printed": "0.txt"});
    let folder = Folder::with(&[("k.cl", source), ("l.json", launch.to_string().as_bytes())]);
    assert!(folder.ok("run k.cl -t tgl --global 1 3").starts_with("%d 1.5 3,-3\n"));
    assert_eq!(folder.ok("run k.cl -t ivb --launch l.json"), "");
    assert_eq!(folder.read("0.txt"), b"%d 2.5 5,-5\n");
}

#[test]
#[ignore = "needs intel-opencl-icd"]
fn intels_runtime_takes_images_and_samplers() {
    let folder =
        Folder::with(&[("k.wgsl", SHIFT.as_bytes()), ("a.png", &png(ColorType::Grayscale, BitDepth::Eight, &[1, 2]))]);
    let mut command =
        folder.command("run k.wgsl -t skl --global 2,1 a.png:sRGBA repeat,linear,normalized 2x1 --device --check");
    let output = command.envs(crate::run::capture("skl")).output().unwrap();
    // Nothing runs in capture mode, so the result stays black.
    assert!(String::from_utf8_lossy(&output.stdout).contains("[3] GPU 0 (0x0), simulator 255"), "{output:?}");
}
