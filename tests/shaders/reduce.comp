#version 450
// The sum of each group's inputs, by a tree in work-group memory.
layout(local_size_x = 64) in;
layout(binding = 0) writeonly buffer Sums { uint sums[]; };
layout(binding = 1) readonly buffer Input { uint values[]; };
shared uint partial[gl_WorkGroupSize.x];

void main() {
    uint i = gl_LocalInvocationIndex;
    partial[i] = values[gl_GlobalInvocationID.x];
    for (uint stride = gl_WorkGroupSize.x / 2; stride > 0; stride >>= 1) {
        barrier();
        if (i < stride)
            partial[i] += partial[i + stride];
    }
    if (i == 0)
        sums[gl_WorkGroupID.x] = partial[0];
}
