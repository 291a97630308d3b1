//! `genc exec`, and through it the OpenCL platform and layer under the system's ICD loader.
#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::folder::Folder;

/// The exit status, standard output and standard error.
type Ending = (i32, String, String);

fn finish(command: &mut Command) -> Ending {
    let output = command.output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), out, errors)
}

impl Folder {
    fn for_opencl() -> Self {
        Self::with(&[("programs.py", include_bytes!("../opencl/programs.py"))])
    }

    /// Runs one of `programs.py`, with its caches in this folder.
    fn exec(&self, options: &str, program: &str) -> Command {
        let mut command = self.command(&format!("exec {options} -- /usr/bin/python3 programs.py {program}"));
        command.env("XDG_CACHE_HOME", self.0.path());
        command
    }

    fn exec_ok(&self, options: &str, program: &str) -> Ending {
        let ending = finish(&mut self.exec(options, program));
        assert_eq!(ending.0, 0, "{options} {program}: {}", ending.2);
        ending
    }

    /// A front end that runs `script` for each source and then is clang, with any options that it puts in `$more`.
    fn front_end(&self, script: &str) -> std::path::PathBuf {
        let path = self.0.path().join("clang-15");
        fs::write(
            &path,
            format!(
                "#!/bin/sh\ncase \"$*\" in *.cl\\ -o\\ *.bc|*.cl\\ -o\\ *.ll) {script};; esac\nexec /usr/bin/clang-15 $more \"$@\"\n"
            ),
        )
        .unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }
}

/// The loader's variable that makes our platform the only one.
fn our_platform() -> (&'static str, std::path::PathBuf) {
    ("OCL_ICD_VENDORS", std::env::current_exe().unwrap().with_file_name("libgen_opencl.so"))
}

#[test]
fn the_program_gets_the_library_and_ends_with_its_own_status() {
    let script = r#"test -f "$OCL_ICD_VENDORS" && echo "$GEN_TARGET/$GEN_CHECK $1"
        for cycles in 5 7; do printf '%s\n' '{"kernel":"a\n","simd":16,"spills":2,"instructions":10,"cycles":'$cycles'}'; done >> "$GEN_STATS"
        printf '{"kernel":"b","simd":8,"spills":0,"instructions":1,"cycles":99}\n{"kern' >> "$GEN_STATS"
        exit 3"#;
    let folder = Folder::with(&[("program.sh", script.as_bytes())]);
    let ending =
        finish(&mut folder.command("exec -t 0x5916 --find races,bounds --stats kept -- sh program.sh -cl-std"));
    let table = "kernel  launches  instructions  cycles  width  spills\n\
                 b              1             1      99      8       0\n\
                 a\\n            2            20      12     16       2\n";
    let (name, rest) = ending.1.split_once('/').unwrap();
    assert_eq!((ending.0, rest, &*ending.2), (3, "races,bounds -cl-std\n", table));
    assert_eq!(name.parse::<gen_isa::Target>(), "0x5916".parse());
    assert!(folder.read("kept").starts_with(b"{\"kernel\""));
    assert!(folder.fails(1, "exec -t skl -- ./nothing").contains("./nothing"));
}

#[test]
fn without_the_library_one_line_says_how_to_get_it() {
    let folder = Folder::with(&[]);
    assert!(Command::new("cp").arg(env!("CARGO_BIN_EXE_genc")).arg(folder.0.path()).status().unwrap().success());
    let (status, _, errors) =
        finish(Command::new(folder.0.path().join("genc")).args(["exec", "-t", "skl", "--", "true"]));
    assert!(
        status == 1 && errors.lines().count() == 1 && errors.contains("cargo build --release -p gen-opencl"),
        "{errors}"
    );
}

#[test]
#[ignore = "needs clinfo"]
fn every_target_answers_every_query() {
    let folder = Folder::with(&[]);
    let clinfo = |line: &str| finish(folder.command(line).env("GEN_CACHE", "off"));
    for target in gen_isa::Target::ALL {
        let (status, out, errors) = clinfo(&format!("exec -t {target} -- clinfo"));
        assert!(status == 0 && out.contains("simulated [0x") && !out.contains(": error"), "{target}: {out}{errors}");
        assert_eq!(out.contains("cl_khr_fp64"), target.has_fp64(), "{target}");
    }
    let (_, out, errors) = clinfo("exec -t skl -- env GEN_CHECK=everything clinfo --list");
    assert!(!out.contains("Device") && errors.contains("GEN_CHECK: `everything` is none of"), "{out}{errors}");
}

#[test]
#[ignore = "needs python3-pyopencl and clang"]
fn programs_build_in_every_way_and_run() {
    let folder = Folder::for_opencl();
    for target in ["ivb", "skl", "bmg"] {
        folder.exec_ok(&format!("-t {target}"), "rows");
        let (_, out, table) = folder.exec_ok(&format!("-t {target}"), "attributes");
        assert_eq!(out, "1520 1.000000,2.000000\n".repeat(2));
        assert!(table.lines().any(|line| line.split_whitespace().take(2).eq(["sums", "2"])), "{table}");
    }
    folder.write("k.cl", "kernel void k(global int *p) { *p *= 3; }");
    folder.ok("compile k.cl -t skl --embed-spirv -o k.zebin");
    folder.write("k.spv", gen_zebin::Program::from_zebin(&folder.read("k.zebin")).unwrap().spirv);
    for program in
        ["logs", "latin1", "link", "spirv"].into_iter().chain(cfg!(target_arch = "x86_64").then_some("rounding"))
    {
        folder.exec_ok("-t tgl", program);
    }
}

#[test]
#[ignore = "needs python3-pyopencl and clang"]
fn a_fault_names_its_kernel_work_item_address_and_line() {
    let folder = Folder::for_opencl();
    for program in ["mistake write", "mistake write binary"] {
        let (status, out, errors) = finish(&mut folder.exec("-t skl", program));
        assert_eq!((status, &*out), (1, "failed\n"), "{errors}");
        for part in
            ["kernel `wrong`", "work-item (63, 0, 0)", " at 0x", "offset 256 from argument 0, `p`", "<source>:3:"]
        {
            assert!(errors.contains(part), "{part}: {errors}");
        }
    }
    assert_eq!(folder.exec_ok("-t skl --allow stray-writes", "mistake write").1, "");
    for (mistake, check, cause) in [
        ("read", "bounds", "outside every buffer"),
        ("race", "races", "data race"),
        ("undefined", "undefined-values", "undefined value"),
    ] {
        let program = format!("mistake {mistake}");
        assert_eq!(folder.exec_ok("-t bmg", &program).1, "");
        let (status, _, errors) = finish(&mut folder.exec(&format!("-t bmg --find {check}"), &program));
        assert!(status == 1 && errors.contains(cause) && errors.contains("<source>:3:"), "{errors}");
    }
}

#[test]
#[ignore = "needs python3-pyopencl and clang"]
fn the_cache_follows_included_files_and_survives_damage() {
    let folder = Folder::for_opencl();
    let front_end = folder.front_end("printf . >> compiles");
    let value_and_compiles = || {
        let (status, out, errors) = finish(folder.exec("-t skl", "included").env("GEN_FRONT_END", &front_end));
        assert_eq!(status, 0, "{errors}");
        (out.trim().parse::<u32>().unwrap(), folder.read("compiles").len())
    };
    ["first", "second"].into_iter().for_each(|name| fs::create_dir(folder.0.path().join(name)).unwrap());
    folder.write("second/value.h", "#define VALUE 1");
    assert_eq!([value_and_compiles(), value_and_compiles()], [(1, 1); 2]);
    folder.write("second/value.h", "#define VALUE 2");
    assert_eq!(value_and_compiles(), (2, 2));
    folder.write("first/value.h", "#define VALUE 3");
    assert_eq!(value_and_compiles(), (3, 3));
    let damages: [fn(&mut Vec<u8>); 3] = [|it| it.truncate(it.len() / 2), |it| it[100] ^= 1, Vec::clear];
    for (compiles, damage) in (4..).zip(damages) {
        for entry in fs::read_dir(folder.0.path().join("gen-opencl")).unwrap().map(|entry| entry.unwrap().path()) {
            let mut bytes = fs::read(&entry).unwrap();
            damage(&mut bytes);
            fs::write(entry, bytes).unwrap();
        }
        assert_eq!([value_and_compiles(), value_and_compiles()], [(3, compiles); 2]);
    }
}

#[test]
#[ignore = "needs python3-pyopencl and clang"]
fn the_layer_works_over_our_own_platform() {
    let folder = Folder::for_opencl();
    for (options, prints) in [("--device -t tgl", 2), ("--device -t tgl --check", 3)] {
        let (status, out, errors) = finish(folder.exec(options, "tour").envs([our_platform()]));
        assert_eq!((status, out.lines().count()), (0, prints), "{errors}");
        assert!(
            errors.contains("\nhalve ") && !errors.contains("falling back") && !errors.contains("not checked"),
            "{errors}"
        );
    }
    // The layer compiles first, and so gets other code than the runtime.
    let front_end = folder.front_end("if [ ! -e once ]; then touch once; more=-DSTEP=2; fi");
    let mut either = folder.exec("--device --check", "either");
    let (status, out, errors) =
        finish(either.envs([our_platform()]).env("GEN_CACHE", "off").env("GEN_FRONT_END", front_end));
    assert_eq!((status, &*out), (1, "11 21\n"), "{errors}");
    let report =
        "kernel `k` differs: in argument 0 (`p`), 2 of 2 elements: the first is [0], 0xc for the runtime's 0xb";
    assert!(errors.contains(report), "{errors}");
}

#[test]
#[ignore = "needs python3-pyopencl, clang and intel-opencl-icd"]
fn the_layer_gives_intels_runtime_our_code_or_falls_back() {
    let folder = Folder::for_opencl();
    // In capture mode, Tiger Lake has an id that no chip has.
    for (product, options, is_ours) in
        [("skl", "--device", "True"), ("tgllp", "--device -t tgl", "True"), ("skl", "--device --check", "False")]
    {
        let (status, out, errors) = finish(folder.exec(options, "load").envs(crate::run::capture(product)));
        assert_eq!((status, out.lines().last()), (0, Some(is_ours)), "{errors}");
        assert!(errors.contains("\nk  ") && !errors.contains("\nr  "), "{errors}");
        assert!(
            errors.matches("falling back to the runtime's own compiler").count() == 1 && errors.contains("recursi"),
            "{errors}"
        );
    }
}
