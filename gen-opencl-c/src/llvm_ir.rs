//! Edits to the text of an LLVM module, which keep `llvm-spirv` from its faults.

use std::collections::HashSet;

/// Source with none of these words needs no edit. That saves a run of clang, which is a third of a small compile.
pub(crate) const CAUSES: [&str; 4] = ["overloadable", "vec_type_hint", "asm", "_Z"];

const MANGLED: &str = "@_Z";
const RENAMED: &str = "@own._Z";

/// The module as the translator can take it.
pub(crate) fn for_translator(module: &str) -> String {
    keep_one_version(&rename_definitions(module)) + &unsigned_hints(module)
}

/// The content of the metadata node with this name, such as `!4`.
fn node<'a>(module: &'a str, name: &str) -> Option<&'a str> {
    module.split_once(&format!("\n{name} = "))?.1.lines().next()
}

/// SPIR-V's `VecTypeHint` has no sign. This metadata becomes an `OpSourceExtension` for each kernel whose hint is
/// unsigned.
fn unsigned_hints(module: &str) -> String {
    let kernels = module.lines().filter_map(|line| {
        let name = name_at(line.strip_prefix("define ")?.split_once('@')?.1).trim_matches('"');
        let hint = node(module, line.split_once("!vec_type_hint ")?.1.split(' ').next()?)?;
        hint.ends_with("i32 0}").then_some(name)
    });
    // Any numbers serve that no other node has.
    let (names, nodes): (Vec<_>, String) = (1 << 30..)
        .zip(kernels)
        .map(|(number, kernel)| {
            (format!("!{number}"), format!("!{number} = !{{!\"unsigned_vec_type_hint.{kernel}\"}}\n"))
        })
        .unzip();
    if names.is_empty() { nodes } else { format!("!spirv.SourceExtension = !{{{}}}\n{nodes}", names.join(", ")) }
}

/// A linked module lists the language version of each object, and the translator refuses two that differ. This keeps
/// the newest.
fn keep_one_version(module: &str) -> String {
    const VERSIONS: &str = "\n!opencl.ocl.version = !{";
    let Some((before, rest)) = module.split_once(VERSIONS) else { return module.into() };
    let Some((nodes, after)) = rest.split_once('}') else { return module.into() };
    let content = |name: &&str| node(after, name);
    format!("{before}{VERSIONS}{}}}{after}", nodes.split(", ").max_by_key(content).unwrap_or_default())
}

/// The translator knows a built-in function by its mangled name alone, often by a prefix: a call of the overloadable
/// `convert_to_level` becomes a conversion, though the module defines it. So every mangled function that the module
/// defines is given a name that is not mangled.
fn rename_definitions(module: &str) -> String {
    let defined: HashSet<&str> = module.lines().filter_map(defined_name).collect();
    let mut renamed = String::with_capacity(module.len());
    for line in module.split_inclusive('\n') {
        // OpenCL C has no pointers to functions, so a line that starts with `@` is data, and may hold any string.
        if line.starts_with('@') {
            renamed += line;
            continue;
        }
        let mut parts = line.split(MANGLED);
        renamed.extend(parts.next());
        for part in parts {
            renamed += if defined.contains(name_at(part)) { RENAMED } else { MANGLED };
            renamed += part;
        }
    }
    renamed
}

/// What follows `@_Z` in the name of the function that a line defines. A kernel keeps its name, whatever it is.
fn defined_name(line: &str) -> Option<&str> {
    let (attributes, rest) = line.strip_prefix("define ")?.split_once(MANGLED)?;
    (!attributes.contains("spir_kernel")).then(|| name_at(rest))
}

fn name_at(text: &str) -> &str {
    text.split('(').next().unwrap_or(text)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_defined_functions_are_renamed() {
        let module = "@text = constant [8 x i8] c\"@_Z1fi(\\00\"\ndefine i32 @_Z1fi(i32 %x) {\n  call i32 @_Z1fii(i32 1)\n  \
                      call i32 @_Z1fi(i32 1)\n}\ndeclare i32 @_Z1fii(i32)\ndefine spir_kernel void @_Z1k() {}\n";
        let renamed = super::rename_definitions(module);
        assert_eq!(renamed, module.replace("i32 @_Z1fi(", "i32 @own._Z1fi("));
    }
}
