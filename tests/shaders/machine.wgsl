// Each invocation runs its own program of eight 4-bit instructions on four registers.
@group(0) @binding(0) var<storage, read_write> results: array<vec4u>;
@group(0) @binding(1) var<storage> programs: array<u32>;

fn execute(registers: ptr<function, vec4u>, instruction: u32, at: u32) {
    let other = (*registers)[(at + 1) % 4];
    switch instruction {
        case 0, 1: { (*registers)[at] += other; }
        case 2: { (*registers)[at] *= other; }
        case 3, 4, 5: { (*registers)[at] ^= other << 3; }
        case 6: { *registers = (*registers).wxyz; }
        case 9: { return; }
        default: { (*registers)[at] -= instruction; }
    }
    (*registers).x += 1;
}

@compute @workgroup_size(32)
fn main(@builtin(global_invocation_id) id: vec3u) {
    var registers = vec4(id.x, 2, 3, 5);
    for (var step = 0u; step < 8; step++) {
        execute(&registers, (programs[id.x] >> (4 * step)) & 15, step % 4);
    }
    results[id.x] = registers;
}
