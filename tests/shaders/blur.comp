#version 450
// A 5 by 5 binomial blur that repeats the picture's edge.
layout(local_size_x = 8, local_size_y = 4) in;
const float WEIGHTS[] = {1, 4, 6, 4, 1};
layout(binding = 0) writeonly buffer Output { float blurred[]; };
layout(binding = 1) readonly buffer Input { float picture[]; };

void main() {
    ivec2 id = ivec2(gl_GlobalInvocationID), size = ivec2(gl_NumWorkGroups * gl_WorkGroupSize);
    float sum = 0;
    for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++) {
            ivec2 at = clamp(id + ivec2(dx, dy), ivec2(0), size - 1);
            sum += WEIGHTS[dx + 2] * WEIGHTS[dy + 2] * picture[at.y * size.x + at.x];
        }
    blurred[id.y * size.x + id.x] = sum / 256;
}
