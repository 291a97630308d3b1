#version 450
// Counts the top four bits of each input, and keeps the largest input.
layout(local_size_x = 32) in;
layout(binding = 0) buffer Histogram { uint largest; uint totals[]; };
layout(binding = 1) readonly buffer Input { uint values[]; };
shared uint bins[16];

void main() {
    uint i = gl_LocalInvocationIndex, value = values[gl_GlobalInvocationID.x];
    if (i < 16)
        bins[i] = 0;
    barrier();
    atomicAdd(bins[value >> 28], 1);
    for (uint seen = 0, found; seen < value && (found = atomicCompSwap(largest, seen, value)) != seen;)
        seen = found;
    barrier();
    if (i < 16)
        atomicAdd(totals[i], bins[i]);
}
