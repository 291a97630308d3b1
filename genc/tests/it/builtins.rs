//! A macro is defined exactly if its functions work: whatever clang's header declares for a device compiles.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::process::Command;

use gen_isa::Target;
use gen_opencl_c::{BuildOptions, Device};

use crate::folder::Folder;

/// Parts of the declarations that belong to what we refuse by name, or that no call could be made up for.
const LEFT_OUT: [&str; 7] =
    ["event_t", "ndrange_t", "queue_t", "reserve_id_t", "printf", "atomic_half", "intel_sub_group_avc"];

/// The kernels' parameters that are images, one for each type and access, and a sampler.
fn opaque_parameters(calls: &str) -> String {
    let mut names: Vec<_> = calls.split([' ', ',', '(', ')']).filter(|word| word.starts_with("the_")).collect();
    names.sort_unstable();
    names.dedup();
    names.iter().map(|name| format!(", {} {name}", name["the_".len()..].replace("_and_", " "))).collect()
}

/// The declarations, each as its result's type, its name and its parameters.
fn declarations(device: Device, version: &str) -> Vec<(String, String, Vec<String>)> {
    let macros = || device.extensions().chain(device.features());
    let folder = Folder::with(&[("h.cl", b"#include <opencl-c.h>")]);
    let mut clang = Command::new("clang-15");
    clang.args(["-E", "-P", "-w", "-target", "spir64", "-cl-no-stdinc", version, "h.cl"]).current_dir(folder.0.path());
    clang.arg("-Xclang").arg(macros().fold("-cl-ext=-all".to_owned(), |option, name| option + ",+" + name));
    let output = clang.args(macros().map(|name| format!("-D{name}=1"))).output().expect("install the package clang-15");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let mut text = String::from_utf8(output.stdout).unwrap();
    // The header has these for the wrong access, and ours for the right one.
    for count in ["", "2", "4", "8"] {
        text = text.replace(&format!("write_ui{count}(read_only"), &format!("write_ui{count}(write_only"));
    }
    let code: Vec<&str> = text.lines().filter(|line| !line.starts_with('#')).collect();
    let parse = |declaration: &str| {
        let attributes = ["overloadable", "const", "pure", "convergent"].map(|name| format!("__attribute__(({name}))"));
        let plain = attributes.iter().fold(declaration.to_owned(), |text, attribute| text.replace(attribute, ""));
        let (head, parameters) = plain.trim().strip_suffix(')')?.split_once('(')?;
        let (result, name) = head.trim().rsplit_once(' ')?;
        let parameters = parameters.split(',').map(str::trim).filter(|it| !matches!(*it, "" | "void"));
        Some((result.trim().to_owned(), name.to_owned(), parameters.map(String::from).collect()))
    };
    let is_wanted = |it: &&str| it.contains("overloadable") && !LEFT_OUT.iter().any(|part| it.contains(part));
    code.join(" ").split(';').filter(is_wanted).map(|it| parse(it).expect(it)).collect()
}

/// An argument that is not known until the kernel runs.
fn argument(parameter: &str, offset: usize) -> String {
    if let Some((pointee, _)) = parameter.rsplit_once('*') {
        let spaces = [("global", "data"), ("local", "shared"), ("constant", "table")];
        let base = spaces.iter().find(|(space, _)| pointee.contains(space)).map_or("own", |(_, base)| base);
        return format!("({pointee}*){base}");
    }
    let words: Vec<&str> = parameter.split_whitespace().filter(|&word| word != "const").collect();
    if let Some(last) = words.iter().position(|word| word.starts_with("image") || *word == "sampler_t") {
        return format!("the_{}", words[..=last].join("_and_"));
    }
    let ty = if words[0] == "unsigned" { words[..2].join(" ") } else { words[0].into() };
    format!("*(global {ty}*)(data + {offset})")
}

/// A kernel for each function, which calls its first overload and all that take an image or no vector.
fn source(device: Device, version: &str) -> (String, usize) {
    let mut kernels: BTreeMap<String, String> = BTreeMap::new();
    for (result, name, parameters) in declarations(device, version) {
        let is_vector = |ty: &String| ty.split([' ', '*']).any(|word| word.ends_with(|c: char| c.is_ascii_digit()));
        if kernels.contains_key(&name) && parameters.iter().any(is_vector) && !name.contains("image") {
            continue;
        }
        let mut arguments: Vec<String> = parameters.iter().enumerate().map(|(n, it)| argument(it, 16 * n)).collect();
        if name.contains("clustered") {
            *arguments.last_mut().unwrap() = "4u".into();
        }
        let store = if result == "void" { String::new() } else { format!("*(global {result}*)data = ") };
        let call = format!("{store}{name}({});", arguments.join(", "));
        writeln!(kernels.entry(name).or_default(), "{call} data += 64;").unwrap();
    }
    let mut text = String::from("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n");
    for (name, calls) in &kernels {
        let more = opaque_parameters(calls);
        let head =
            format!("kernel void test_{name}(global long *data, local long *shared, constant long *table{more})");
        writeln!(text, "{head} {{\nlong own[16] = {{0}}; data += get_global_id(0);\n{calls}}}").unwrap();
    }
    (text, kernels.len())
}

fn every_function_compiles(target: Target, version: &str) {
    let device = Device::new(target, version.parse::<BuildOptions>().unwrap().version());
    let (source, count) = source(device, version);
    assert!(count > 700, "only {count} functions were found");
    Folder::with(&[("k.cl", source.as_bytes())])
        .ok(&format!("compile k.cl -t {target} {version} -Werror -k -o k.zebin"));
}

#[test]
#[ignore = "needs clang-15 and llvm-spirv-15"]
fn every_function_of_version_1_2_compiles_on_the_oldest_target() {
    every_function_compiles(Target::IVB, "-cl-std=CL1.2");
}

#[test]
#[ignore = "needs clang-15 and llvm-spirv-15"]
fn every_function_of_version_2_compiles() {
    every_function_compiles(Target::SKL, "-cl-std=CL2.0");
}

#[test]
#[ignore = "needs clang-15 and llvm-spirv-15"]
fn every_function_of_version_3_compiles_without_doubles() {
    every_function_compiles(Target::TGL, "-cl-std=CL3.0");
}
