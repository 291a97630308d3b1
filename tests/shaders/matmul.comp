#version 450
// The product of two square matrices, in tiles.
layout(local_size_x = 8, local_size_y = 8) in;
const uint N = 16;
layout(binding = 0) writeonly buffer C { float c[N][N]; };
layout(binding = 1) readonly buffer A { float a[N][N]; };
layout(binding = 2) readonly buffer B { float b[N][N]; };
shared float tile_a[8][8], tile_b[8][8];

void main() {
    uvec2 id = gl_GlobalInvocationID.xy, local = gl_LocalInvocationID.xy;
    float sum = 0;
    for (uint start = 0; start < N; start += 8) {
        tile_a[local.y][local.x] = a[id.y][start + local.x];
        tile_b[local.y][local.x] = b[start + local.y][id.x];
        barrier();
        for (int k = 0; k < 8; k++)
            sum += tile_a[local.y][k] * tile_b[k][local.x];
        barrier();
    }
    c[id.y][id.x] = sum;
}
