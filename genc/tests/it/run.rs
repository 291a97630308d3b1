//! `genc run`, on a hand-written kernel.

use gen_isa::Target;
use gen_zebin::{Access, Argument, ArgumentKind, Content, Kernel, Program};
use serde_json::{Value, json};

use crate::folder::Folder;

/// `data[id] *= factor`, for one group.
const SCALE: &str = "shl (8|M0) r10.0<1>:ud r1.0<8;8,1>:uw 2:uw
    send (8|M0) r11 r10 0xC 0x02106E00
    mul (8|M0) r11.0<1>:f r11.0<8;8,1>:f r4.0<0;1,0>:f
    send (8|M0) null r10 0xC 0x04026E00
    (W) mov (8|M0) r112.0<1>:ud r0.0<8;8,1>:ud
    (W) send (8|M0) null r112 0x27 0x02000010 {EOT}";

/// The exit status, standard output and standard error.
type Ended = (i32, String, String);

impl Folder {
    /// A folder that holds `scale.zebin`.
    fn with_scale() -> Self {
        let mut kernel = Kernel::new("scale", 8);
        kernel.code = gen_encode::assemble(Target::SKL, SCALE).unwrap().into();
        kernel
            .add_argument(Argument::new("data", ArgumentKind::Buffer { access: Access::ReadWrite, surface: Some(0) }));
        let argument = kernel.add_argument(Argument::new("factor", ArgumentKind::Value { size: 4 }));
        kernel.arguments[1].type_name = "float".into();
        kernel.add_field(Content::Value { argument, start: 0 }, 4);
        let length = kernel.add_argument(Argument::new("", ArgumentKind::BufferLength { buffer: 0 }));
        kernel.add_field(Content::Value { argument: length, start: 0 }, 4);
        let mut program = Program::new(Target::SKL);
        program.kernels.push(kernel);
        Self::with(&[("scale.zebin", &program.to_zebin().unwrap())])
    }

    fn run_in(&self, environment: &[(&str, &str)], words: &str) -> Ended {
        let output = self
            .command(&format!("run scale.zebin -t skl {words}"))
            .envs(environment.iter().copied())
            .output()
            .unwrap();
        (
            output.status.code().unwrap(),
            String::from_utf8(output.stdout).unwrap(),
            String::from_utf8(output.stderr).unwrap(),
        )
    }

    fn run(&self, words: &str) -> Ended {
        self.run_in(&[], words)
    }

    fn first_line(&self, words: &str) -> String {
        let (status, output, errors) = self.run(words);
        assert_eq!((status, errors.as_str()), (0, ""));
        output.lines().next().unwrap().into()
    }
}

#[test]
fn arguments_are_given_as_words() {
    let folder = Folder::with_scale();
    assert_eq!(folder.first_line("--global 3 f32x4:1.. -0.5"), "data: f32[4] = [-0.5, -1.0, -1.5, 4.0]");
    assert_eq!(folder.first_line("--global 3 f32x3:1,2 hex:00000040"), "data: f32[3] = [2.0, 4.0, 2.0]");
    assert_eq!(folder.first_line("--global 3 f32x3 f32:2"), "no buffer changed");
    assert!(folder.first_line("--global 1 f32x99:0.. 2").starts_with("no buffer"));
    assert!(
        folder
            .first_line("--global 2 f32x99:0.. 2")
            .ends_with("7.0, ..., 91.0, 92.0, 93.0, 94.0, 95.0, 96.0, 97.0, 98.0]")
    );
}

#[test]
fn arrays_are_saved_and_read_as_npy() {
    let folder = Folder::with_scale();
    folder.first_line("--global 2 f32:1,2 3 --out-dir out");
    let saved = folder.read("out/data.npy");
    assert_eq!((saved.len() % 64, &saved[saved.len() - 4..]), (8, &6f32.to_le_bytes()[..]));
    assert_eq!(folder.first_line("--global 2 out/data.npy 2"), "data: f32[2] = [6.0, 12.0]");
    folder.write("short.npy", &saved[..saved.len() - 1]);
    assert!(folder.run("--global 2 short.npy 2").2.contains("short.npy: the data does not have the size"));
}

#[test]
fn a_wrong_argument_is_named() {
    let folder = Folder::with_scale();
    for (words, expected) in [
        ("f32x4", "`scale` takes 2 arguments, not 1: `data` (a buffer), `factor` (float)"),
        ("1,2 2", "argument 0, `data` (a buffer): cannot read `1,2`"),
        ("u8:256 2", "`256` is not a value of u8"),
        ("f32:1e50 2", "`1e50` is not a value of f32"),
        ("f16:70000 2", "`70000` is not a value of f16"),
        ("f32x4 f32:2,2", "argument 1 (`factor`) takes 4 bytes, not 8"),
        ("f32x4 i32:2", "argument 1, `factor` (float): `i32:2` holds i32, not f32"),
        ("u64x999999999999 2", "over the limit"),
        ("f32x4 2 --kernel other", "--kernel must name one of `scale`"),
        ("f32x4 2 --trace 1", "no group 1, thread 0"),
    ] {
        let (status, _, errors) = folder.run(&format!("--global 4 {words}"));
        assert!(status == 1 && errors.contains(expected), "{words}: {errors}");
    }
    assert_eq!(folder.run("f32x4 2").0, 2);
}

#[test]
fn a_launch_that_fails_does_not_stop_the_others() {
    let folder = Folder::with_scale();
    folder.write("in.bin", 3f32.to_le_bytes());
    let launch = |kernel, save| json!({"kernel": kernel, "global": [1], "args": [{"buffer": "in.bin", "save": save}, {"bytes": "00000040"}]});
    let launches = json!([launch("other", "a"), launch("scale", "b"), launch("scale", "../c"), {"kernel": "scale"}]);
    folder.write("launches.json", format!("\u{feff}{launches:#}").replace('\n', "\r\n"));
    let (status, _, errors) = folder.run("--launch launches.json --out-dir out --stats stats.json");
    assert!(status == 1 && errors.contains("launch 0: there is no kernel `other`"), "{errors}");
    assert!(
        errors.contains("launch 2: `save` path ../c leaves") && errors.contains("missing field `global`"),
        "{errors}"
    );
    assert_eq!(folder.read("out/b"), 6f32.to_le_bytes());
    let stats: Value = serde_json::from_slice(&folder.read("stats.json")).unwrap();
    assert!(stats[0]["error"].is_string() && stats[1]["instructions"] == 6 && stats[1]["cycles"].as_u64() > Some(146));
}

#[test]
fn a_wrong_value_in_a_launch_file_has_its_place() {
    let folder = Folder::with_scale();
    folder.write("l.json", "[\n  {\"kernel\": \"é\", \"global\": [1]},\n  {\"kernel\": \"é\", \"global\": [8.5]}\n]");
    let errors = folder.run("--launch l.json --out-dir out").2;
    assert!(errors.contains("l.json:3:32: invalid type: floating point `8.5`, expected u32"), "{errors}");
}

#[test]
fn source_in_any_encoding_runs_with_the_front_ends_options() {
    let source = "// größe\noverride by = 1u; @group(0) @binding(0) var<storage, read_write> data: array<u32>;
        @compute @workgroup_size(1) fn step() { data[0] += by; }";
    let utf16: Vec<u8> = [0xfeff].into_iter().chain(source.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let latin1: Vec<u8> = source.chars().map(|c| c as u8).collect();
    for bytes in [source.as_bytes(), &utf16, &latin1] {
        let results = Folder::with(&[("k.wgsl", bytes)]).ok("run k.wgsl -t skl --specialize by=5 --global 1 u32:2");
        assert!(results.starts_with("data: u32[1] = [7]"), "{results}");
    }
    assert_eq!(Folder::with_scale().run("--global 1 f32:1 2 --fast-math").0, 2);
}

#[test]
fn a_shaders_arguments_are_named_by_their_bindings() {
    let source = "@group(2) @binding(5) var<storage, read_write> data: u32; override n: u32;
        @compute @workgroup_size(1) fn main() { data = n; }";
    let folder = Folder::with(&[("k.wgsl", source.as_bytes())]);
    assert!(folder.fails(1, "run k.wgsl -t skl --global 1 --specialize n=1").contains("@group(2) @binding(5)"));
    assert!(folder.fails(1, "run k.wgsl -t skl --global 1 u32:0 --specialize n=1.9").contains("1.9 is none"));
}

#[test]
fn undefined_results_are_marked() {
    let source = "version 1
        kernel k(out: global, cells: local) {
        entry:
            unset: i16 = load.local cells
            store.global out, 7:i32
            middle: ptr = ptr_add out, 6:i64
            store.global middle, unset
            return
        }";
    let folder = Folder::with(&[("k.gir", source.as_bytes()), ("out.bin", &[0; 12])]);
    let results = folder.ok("run k.gir -t skl --global 1 i32x3 local:4");
    assert!(results.starts_with("out: i32[3] = [7, ") && results.contains("?, 0]"), "{results}");
    assert!(results.contains("2 bytes are undefined, the first at offset 6"), "{results}");
    let args = json!([{"buffer": "out.bin", "save": "saved"}, {"local": 4}]);
    folder.write("l.json", json!({"kernel": "k", "global": [1], "args": args}).to_string());
    let output = folder.command("run k.gir -t skl --launch l.json").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("saved: 2 bytes are undefined"), "{output:?}");
}

#[test]
fn a_group_that_intels_runtime_cannot_launch_draws_a_warning() {
    let folder = Folder::with(&[("k.wgsl", b"@compute @workgroup_size(512) fn main() {}")]);
    let warnings = |target| folder.command(&format!("compile k.wgsl -t {target} -o k.zebin")).output().unwrap().stderr;
    assert!(String::from_utf8_lossy(&warnings("skl")).contains("allows 256") && warnings("tgl").is_empty());
}

#[test]
fn any_number_of_jobs_works() {
    assert_eq!(Folder::with_scale().first_line("--global 1 f32:1 2 -j 100000"), "data: f32[1] = [2.0]");
}

#[test]
fn a_profile_shows_where_threads_wait() {
    let (_, output, _) = Folder::with_scale().run("--global 16 f32x16:1 2 --profile");
    let words: Vec<_> = output.lines().find(|line| line.contains("mul")).unwrap().split_whitespace().collect();
    assert!(words[0] == "2" && words[1].parse::<u32>().unwrap() > 2 * 146 && words[2].ends_with('%'), "{output}");
}

#[test]
fn a_trace_shows_values() {
    let (_, output, _) = Folder::with_scale().run("--global 2 f32:1,2 1.5 --trace 0:0");
    assert!(output.contains("= 1.5 3.0 - - - - - -"), "{output}");
}

/// Makes Intel's runtime pretend to have `product`, and write its commands to a file rather than to a GPU.
pub fn capture(product: &str) -> [(&str, &str); 4] {
    [
        ("NEOReadDebugKeys", "1"),
        ("SetCommandStreamReceiver", "1"),
        ("AUBDumpCaptureFileName", "capture.aub"),
        ("ProductFamilyOverride", product),
    ]
}

#[test]
#[ignore = "needs intel-opencl-icd"]
fn intels_runtime_enqueues_a_kernel_on_every_product_of_its_target() {
    let folder = Folder::with_scale();
    for product in ["skl", "kbl", "cfl"] {
        // Nothing runs in capture mode, so the buffer comes back as it went.
        let (status, report, errors) = folder.run_in(&capture(product), "--global 2 f32:1,2 1.5 --device --check");
        assert!(report.contains("device    Intel"), "install intel-opencl-icd: {errors}");
        assert!(
            status == 1 && report.contains("[1] GPU 2.0 (0x40000000), simulator 3.0 (0x40400000), 4194304 ULP"),
            "{report}"
        );
    }
    assert!(folder.run_in(&capture("skl"), "--global 2 f32:1,2 1 --device --check").1.contains("the GPU agrees"));
    // The runtime itself would take the file on both. In capture mode its Broxton has an id that no chip has.
    for (product, cause) in
        [("glk", "it is Gemini Lake, whose rules code for skl may break"), ("bxt", "id is not known")]
    {
        let (status, _, errors) = folder.run_in(&capture(product), "--global 2 f32:1,2 1 --device");
        assert!(status == 1 && errors.contains(cause), "{errors}");
    }
    assert_eq!(folder.run_in(&capture("tgllp"), "--global 2 f32:1,2 1 --device").0, 1);
}
