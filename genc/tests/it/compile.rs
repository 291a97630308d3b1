//! `genc compile`.

use std::process::Command;

use crate::folder::Folder;

const KERNELS: &str = "version 1
kernel count(out: global, n: i32) {
entry:
    wide: i64 = zext local_id.x
    offset: i64 = mul wide, 4
    to: ptr = ptr_add out, offset
    jump again
again:
    k: i32 = phi entry 0, again next
    next: i32 = add k, local_id.x
    more: bool = icmp.lt_u k, n
    branch more, again, done
done:
    store.global to, k
    return
}
kernel nothing() {
entry:
    return
}";

fn folder() -> Folder {
    Folder::with(&[("k.gir", KERNELS.as_bytes())])
}

#[test]
fn every_form_of_output_holds_the_same_code() {
    let folder = folder();
    folder.ok("compile k.gir -t tgl -o all.zebin");
    folder.ok("compile k.gir -t tgl --repeat 3 -o again.zebin");
    assert_eq!(folder.read("all.zebin"), folder.read("again.zebin"));
    assert_eq!(folder.ok("compile k.gir -t tgl --emit asm"), folder.ok("disasm all.zebin -t tgl"));

    folder.ok("compile k.gir -t tgl --kernel count --emit bin -o count.bin");
    let listing = folder.ok("disasm all.zebin -t tgl --kernel count");
    assert_eq!(listing.strip_prefix("// kernel count\n"), Some(folder.ok("disasm count.bin -t tgl").as_str()));

    folder.ok("compile k.gir -t tgl --emit ir -o printed.gir");
    folder.ok("compile printed.gir -t tgl -o printed.zebin");
    assert_eq!(folder.ok("disasm printed.zebin -t tgl"), folder.ok("disasm all.zebin -t tgl"));
}

#[test]
fn the_graph_and_the_picture_show_the_kernel() {
    let folder = folder();
    let graph = folder.ok("compile k.gir -t skl --emit dot");
    assert_eq!([graph.matches("subgraph").count(), graph.matches("style=dashed").count()], [2, 1], "{graph}");
    let picture = folder.ok("compile k.gir -t skl --kernel count --emit svg");
    assert!(picture.starts_with("<svg") && picture.contains("count for skl") && picture.matches("<rect").count() > 10);
}

#[test]
#[ignore = "needs graphviz"]
fn graphviz_draws_the_graph() {
    let folder = Folder::with(&[("k.gir", with_odd_names().as_bytes())]);
    folder.ok("compile k.gir -t skl --emit dot -o k.dot");
    let drawn = Command::new("dot").args(["-Tplain", "k.dot"]).current_dir(folder.0.path()).output();
    let drawn = drawn.expect("dot is missing: install the package graphviz");
    assert!(drawn.status.success() && drawn.stderr.is_empty(), "{drawn:?}");
    assert_eq!(String::from_utf8_lossy(&drawn.stdout).matches(" dashed ").count(), 1);
}

fn with_odd_names() -> String {
    KERNELS.replace("count(out:", r#"count "../é\u{a}nop\"\\<&"(out "../x":"#)
}

#[test]
fn odd_names_stay_names_in_every_output() {
    let name = "../é\nnop\"\\<&";
    let folder = Folder::with(&[("ядро/k.gir", with_odd_names().as_bytes()), ("plain.gir", KERNELS.as_bytes())]);
    let of_kernel = |line: &str| {
        let output = folder.command(line).args(["--kernel", name]).output().unwrap();
        assert!(output.status.success(), "{line}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    folder.ok("compile ядро/k.gir -t skl -o k.zebin");
    folder.write("k.asm", of_kernel("disasm k.zebin -t skl"));
    folder.ok("asm k.asm -t skl -o k.bin");
    folder.ok("compile plain.gir -t skl --kernel count --emit bin -o plain.bin");
    assert_eq!(folder.ok("disasm k.bin -t skl"), folder.ok("disasm plain.bin -t skl"));

    let described: serde_json::Value =
        serde_json::from_str(&of_kernel("compile ядро/k.gir -t skl --emit json")).unwrap();
    assert_eq!(described["kernels"][0]["name"], name);
    assert!(of_kernel("compile ядро/k.gir -t skl --emit svg").contains("&lt;&amp;"));
    of_kernel("run k.zebin -t skl --global 1 --out-dir out u32:7 u32:0");
    assert!(folder.read("out/arg0.npy").ends_with(&[0; 4]));
}

#[test]
fn reports_go_to_standard_error() {
    let folder = folder();
    let output = folder
        .command("compile k.gir -t ivb --simd 8 -o k.zebin --summary --timings --dump legalise")
        .output()
        .unwrap();
    let reports = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success() && output.stdout.is_empty(), "{reports}");
    for wanted in ["kernel count for ivb: SIMD8", "0 spills", "; after legalise", "\nallocate ", "\ntotal "] {
        assert!(reports.contains(wanted), "no `{wanted}` in {reports}");
    }
}

#[test]
fn a_refusal_says_what_to_do_and_leaves_the_output_alone() {
    let folder = Folder::with(&[
        ("k.gir", KERNELS.as_bytes()),
        ("bad.gir", KERNELS.replace("add k", "sum k").as_bytes()),
        ("out", b"kept"),
    ]);
    assert!(folder.fails(2, "compile k.gir -t skl").contains("-o FILE"));
    assert!(folder.fails(1, "compile k.gir -t skl --emit bin -o out").contains("--kernel"));
    assert!(folder.fails(1, "compile k.gir -t skl --kernel other -o out").contains("no kernel `other`"));
    assert!(folder.fails(1, "compile k.gir -t hsw --simd 32 -o out").contains("kernel `count` for hsw: SIMD32"));
    assert!(folder.fails(2, "compile k.gir -t skl --dump nothing -o out").contains("simplify"));
    assert!(folder.fails(1, "compile bad.gir -t skl -o out").contains("bad.gir:10:17"));
    assert_eq!(folder.read("out"), b"kept");
}

#[test]
fn a_summary_needs_no_output_and_shows_the_group() {
    let folder = Folder::with(&[("k.wgsl", b"@compute @workgroup_size(8, 5) fn main() {}")]);
    let output = folder.command("compile k.wgsl -t skl --simd 16 --summary").output().unwrap();
    assert!(output.status.success() && output.stdout.is_empty(), "{output:?}");
    assert!(String::from_utf8_lossy(&output.stderr).contains("8 x 5 x 1 work-items, in 3 threads"), "{output:?}");
}

#[test]
fn source_in_another_language_is_told_what_to_do() {
    let folder =
        Folder::with(&[("k.comp", b"// A shader.\n#version 450\nvoid main() {}"), ("k", b"kernel void k() {}")]);
    assert!(folder.fails(1, "compile k.comp -t skl -o out").contains("glslangValidator -V"));
    let piped = std::fs::File::open(folder.0.path().join("k")).unwrap();
    let output = folder.command("compile - -t skl -o out").stdin(piped).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("--language cl"), "{output:?}");
    folder.write("k", "@compute @workgroup_size(1) fn main() {}");
    folder.ok("compile k --language wgsl -t skl -o out");
}

#[test]
fn a_name_stays_text_in_a_picture() {
    let folder = Folder::with(&[(
        "k.gir",
        br#"version 1
        kernel k "]]>\u{ffff}"() {
        entry:
            return
        }"#,
    )]);
    assert!(folder.ok("compile k.gir -t skl --emit svg").contains(">]]&gt;  for skl"));
}

#[test]
fn kept_arguments_lie_where_the_signature_alone_puts_them() {
    let layout = |target: &str, body: &str| {
        let text = format!(
            "version 1\nkernel k(a: global, n: i32, b: global, wide: i64, c: global) {{\nentry:\n{body}\nreturn\n}}"
        );
        let folder = Folder::with(&[("k.gir", text.as_bytes())]);
        folder.ok(&format!("compile k.gir -t {target} --keep-arguments --check -o k.zebin"));
        let printed = folder.ok(&format!("run k.zebin -t {target} --global 1 i32:1 i32:2 i32:3 i64:4 i32:5"));
        let kernel = gen_zebin::Program::from_zebin(&folder.read("k.zebin")).unwrap().kernels.remove(0);
        let surface = |argument: &gen_zebin::Argument| match argument.kind {
            gen_zebin::ArgumentKind::Buffer { surface, .. } => surface,
            _ => None,
        };
        assert_eq!(kernel.arguments.iter().filter_map(surface).collect::<Vec<_>>(), [0, 1, 2]);
        (kernel.fields.into_iter().filter(|field| field.content.argument().is_some()).collect::<Vec<_>>(), printed)
    };
    for target in ["ivb", "skl", "dg2", "bmg"] {
        let (idle, _) = layout(target, "");
        let body = "x: i32 = load.global c\ny: i32 = add x, local_id.x\nz: i32 = mul y, global_size.x\nw: i32 = mul z, n\nstore.global b, w";
        let (busy, printed) = layout(target, body);
        assert!(idle.len() == 8 && idle == busy && printed.contains("10"), "{target}: {idle:?} {busy:?} {printed}");
    }
}
