#version 450
// Each invocation runs its own program of eight 4-bit instructions on four registers.
layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer Results { uvec4 results[]; };
layout(binding = 1) readonly buffer Programs { uint programs[]; };

void execute(inout uvec4 registers, uint instruction, uint at) {
    uint other = registers[(at + 1) % 4];
    switch (instruction) {
    case 0: case 1: registers[at] += other; break;
    case 2: registers[at] *= other; break;
    case 3: case 4: case 5: registers[at] ^= other << 3; break;
    case 6: registers = registers.wxyz; break;
    case 9: return;
    default: registers[at] -= instruction;
    }
    registers.x += 1;
}

void main() {
    uvec4 registers = uvec4(gl_GlobalInvocationID.x, 2, 3, 5);
    for (uint step = 0; step < 8; step++)
        execute(registers, programs[gl_GlobalInvocationID.x] >> 4 * step & 15, step % 4);
    results[gl_GlobalInvocationID.x] = registers;
}
