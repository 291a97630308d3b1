//! The README's example: a WGSL shader, compiled for Tiger Lake.

use gen_compiler::{Compiler, Target, wgsl};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let source = "@group(0) @binding(0) var<storage, read_write> data: array<f32>;
        @compute @workgroup_size(64)
        fn twice(@builtin(global_invocation_id) id: vec3<u32>) { data[id.x] *= 2.0; }";
    let module = wgsl::translate(source, &Default::default())?;
    let program = Compiler::new(Target::TGL).compile(&module)?.program;
    let kernel = &program.kernels[0]; // the code, and all that a dispatch needs
    println!("SIMD{}, {} bytes; a zebin of {}", kernel.simd, kernel.code.bytes.len(), program.to_zebin()?.len());
    Ok(())
}
