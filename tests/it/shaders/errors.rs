//! What a WGSL author is told.

use gen_compiler::wgsl::{Options, translate};

/// The error's text, and the source that it points to.
fn refusal<'s>(source: &'s str, options: &Options) -> (String, &'s str) {
    let error = translate(source, options).expect_err("the shader is wrong");
    (error.to_string(), error.span().map_or("", |span| &source[span]))
}

#[test]
fn a_mistake_shows_its_line_whatever_ends_the_lines() {
    let (text, place) = refusal("// é\r@compute @workgroup_size(1)\r\nfn main() { let a = b; }", &Options::new());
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
fn a_multisampled_texture_is_refused_if_it_is_used() {
    let source = "@group(0) @binding(0) var picture: texture_multisampled_2d<f32>;
        @group(0) @binding(1) var<storage, read_write> out: vec4f;
        @compute @workgroup_size(1) fn plain() { out = vec4f(1); }
        @compute @workgroup_size(1) fn sampled() {
            out = textureLoad(picture, vec2(0), 0);
        }";
    let (text, _) = refusal(source, &Options::new());
    assert!(text.contains("`sampled`") && text.contains("not supported: multisampled images"), "{text}");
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
        assert!(refusal(&shader(5000), &Options::new()).0.contains("more than 4096"));
    }
}

#[test]
fn what_is_past_a_limit_is_refused_and_comments_do_not_count() {
    let main = |body: &str| format!("@compute @workgroup_size(1) fn main() {{ var x = 1; {body} }}");
    let chain = |count: usize, link: fn(usize) -> String| (1..count).map(link).collect::<String>();
    let calls = |count| {
        chain(count, |n| format!("fn f{}() {{ f{n}(); }}", n - 1))
            + &format!("fn f{}() {{}}", count - 1)
            + &main("f0();")
    };
    let constants = |count| {
        chain(count, |n| format!("const c{} = c{n};", n - 1)) + &format!("const c{} = 1;", count - 1) + &main("x = c0;")
    };
    let nested = "(".repeat(100) + "x" + &(" + x".repeat(1000) + ")").repeat(100);
    for (source, limit) in [
        (main(&format!("x = {}x;", "~".repeat(50_000))), "4096 operators"),
        (main(&format!("// A comment.\rx = x{};", " + x".repeat(50_000))), "4096 operators"),
        (main(&format!("x = {nested};")), "4096 operators"),
        (main(&"x = 1;".repeat(130_000)), "500000 tokens"),
        (calls(100_000), "32768 declarations"),
        (constants(200_000), "32768 declarations"),
    ] {
        assert!(refusal(&source, &Options::new()).0.contains(limit), "{limit}");
    }
    let comment = format!("/* /* */ {} */", ("-".repeat(100) + "\n").repeat(60));
    for source in [main(&comment), main(&format!("x = {}x;", "~".repeat(4000))), calls(2000), constants(32_000)] {
        translate(&source, &Options::new()).unwrap();
    }
}

#[test]
fn all_missing_overrides_are_named_at_once() {
    let source = "override a: u32; @id(7) override b: f32; override c = 1; override unused: u32; override d: u32;
        @compute @workgroup_size(a) fn main() { var x = b + f32(c) + f32(d); }";
    let (text, _) = refusal(source, &Options::new().set("d", 1.0));
    assert!(text.ends_with("need a value: `a`, `b` (id 7)"), "{text}");
}

#[test]
fn what_naga_lacks_is_refused_with_the_way_round() {
    for (declaration, advice) in [
        ("const E = bitcast<f32>(1u);", "compute it with `let`"),
        ("fn f(p: ptr<workgroup, u32>) {}", "pass an index"),
        ("requires unrestricted_pointer_parameters;", "pass an index"),
    ] {
        let (text, _) = refusal(&format!("{declaration} @compute @workgroup_size(1) fn main() {{}}"), &Options::new());
        assert!(text.contains(advice), "{text}");
    }
}

#[test]
fn a_place_is_right_after_respelled_source_and_in_a_long_shader() {
    let filler = "x += vec4(vec2u(), vec2(x, 1)).z;\n".repeat(1500);
    let source = format!(
        "enable subgroups; @group(0) @binding(0) var a: texture_storage_2d<r32uint, atomic>;
        @compute @workgroup_size(1) fn main() {{ var x = 1u;\n{filler}  textureAtomicAdd(a, vec2(0), u32(x)); }}"
    );
    let (text, _) = refusal(&source, &Options::new());
    assert!(text.starts_with("1503:") && text.contains("not supported"), "{text}");
    assert_eq!(refusal(&source.replace("u32(x)", "u32(y)"), &Options::new()).1, "y");
}
