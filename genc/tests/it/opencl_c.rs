//! OpenCL C as input, through an outside front end.

use std::fs;

use crate::folder::Folder;

const KERNEL: &str =
    "#include \"factor.h\"\nkernel void scale(global int *x) { x[get_global_id(0)] *= FACTOR + EXTRA; }";

#[test]
fn opencl_c_without_a_front_end_says_what_to_install() {
    let folder = Folder::with(&[("k.cl", KERNEL.as_bytes())]);
    let output = folder.command("compile k.cl -t skl -o out").env("PATH", "").output().unwrap();
    assert!(output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains("apt install"));
}

fn compile_opencl_c(tools: &[&str], package: &str) {
    let folder = Folder::with(&[("k.cl", KERNEL.as_bytes()), ("include/factor.h", b"#define FACTOR 1000")]);
    let path = folder.0.path().join("tools");
    fs::create_dir(&path).unwrap();
    for tool in tools {
        let found =
            std::env::split_paths(&std::env::var_os("PATH").unwrap()).map(|it| it.join(tool)).find(|it| it.is_file());
        let found = found.unwrap_or_else(|| panic!("{tool} is missing: install the package {package}"));
        #[cfg(unix)]
        std::os::unix::fs::symlink(found, path.join(tool)).unwrap();
    }
    let run = |line: &str| folder.command(line).env("PATH", &path).output().unwrap();
    let listing = run("compile k.cl -t skl --emit asm -I include -DEXTRA=237");
    assert!(String::from_utf8_lossy(&listing.stdout).contains("0x4D5"), "{listing:?}");
    let error = run("compile k.cl -t skl --emit asm -I include");
    assert!(error.status.code() == Some(1) && String::from_utf8_lossy(&error.stderr).contains("EXTRA"), "{error:?}");
}

#[test]
#[ignore = "needs clang-15 and llvm-spirv-15"]
fn opencl_c_goes_through_clang() {
    compile_opencl_c(&["clang-15", "llvm-spirv-15"], "clang-15 and llvm-spirv-15");
}

#[test]
#[ignore = "needs clang-15 and llvm-spirv-15"]
fn parameters_keep_their_names_and_types() {
    let source = "kernel void k(global uint *sums, float by) { sums[get_global_id(0)] *= by; }";
    let folder = Folder::with(&[("k.cl", source.as_bytes())]);
    assert!(folder.ok("run k.cl -t skl --global 2 4,6 1.5").starts_with("sums: u32[2] = [6, 9]"));
    assert!(folder.fails(1, "run k.cl -t skl --global 2").contains("`sums` (uint*), `by` (float)"));
}

#[test]
#[ignore = "needs intel-opencl-icd"]
fn opencl_c_goes_through_ocloc() {
    compile_opencl_c(&["ocloc"], "intel-opencl-icd");
}
