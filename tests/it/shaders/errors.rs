//! What a WGSL author is told.

use gen_compiler::wgsl::{Options, translate};

/// The error's text, and the source that it points to.
fn refusal<'s>(source: &'s str, options: &Options) -> (String, &'s str) {
    let error = translate(source, options).expect_err("the shader is wrong");
    (error.to_string(), error.span().map_or("", |span| &source[span]))
}

#[test]
fn a_mistake_shows_its_line_even_after_a_byte_order_mark() {
    let (text, place) =
        refusal("\u{feff}// é\r\n@compute @workgroup_size(1)\r\nfn main() { let a = b; }", &Options::new());
    assert!(text.starts_with("3:21: ") && text.contains("`b`"), "{text}");
    assert_eq!(place, "b");
}

#[test]
fn a_broken_rule_shows_its_line() {
    let source = "@group(0) @binding(0) var<storage> data: u32;\n@compute @workgroup_size(1) fn main() {\n data = 1; }";
    let (text, place) = refusal(source, &Options::new());
    assert!(text.starts_with("3:") && place.contains("data"), "{text}");
}

#[test]
fn a_texture_is_refused_if_it_is_used() {
    let source = "@group(0) @binding(0) var picture: texture_2d<f32>;
        @group(0) @binding(1) var<storage, read_write> out: vec4f;
        @compute @workgroup_size(1) fn plain() { out = vec4f(1); }
        @compute @workgroup_size(1) fn sampled() {
            out = textureLoad(picture, vec2(0), 0);
        }";
    let (text, _) = refusal(source, &Options::new());
    assert!(text.starts_with("1:") && text.ends_with("`sampled`: not supported: images and samplers"), "{text}");
    assert_eq!(translate(source, &Options::new().kernel("plain")).unwrap().kernels().count(), 1);
}

#[test]
fn options_must_fit_the_shader() {
    let source = "override size: u32; @compute @workgroup_size(size) fn main() {}";
    let sized = Options::new().set("size", 48.0);
    assert!(refusal(source, &Options::new()).0.contains("size"));
    assert!(refusal(source, &sized.clone().set("sise", 1.0)).0.contains("sise"));
    assert!(refusal(source, &sized.clone().kernel("mian")).0.ends_with("the shader has `main`"));
    assert!(refusal("@fragment fn shade() {}", &Options::new()).0.contains("no `@compute` entry point"));
    let module = translate(source, &sized).unwrap();
    assert_eq!(module.kernels().find_map(|(_, function)| function.kernel()?.group_size), Some([48, 1, 1]));
}

#[test]
fn long_chains_do_not_overflow_the_stack() {
    for link in [" + x", " } else if x == 1 { x = x"] {
        let end = |links: usize| link.replace(" }", "; }").repeat(links);
        let shader = |links| {
            format!("@compute @workgroup_size(1) fn main() {{ var x = 1; if x == 0 {{ x = x{}; }} }}", end(links))
        };
        assert!(translate(&shader(1500), &Options::new()).is_ok());
        assert!(refusal(&shader(5000), &Options::new()).0.starts_with("more than 4096"));
    }
}
