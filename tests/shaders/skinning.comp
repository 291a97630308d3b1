#version 450
// Blends two bones' matrices by each vertex's weight, and then applies a view that is stored row by row.
layout(local_size_x = 32) in;
layout(binding = 0) buffer Vertices { vec4 vertices[]; };
layout(binding = 1) uniform Pose { mat4 bones[3]; layout(row_major) mat4 view; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    vec4 v = vertices[i];
    mat4 blend = bones[i % 3] * v.w + bones[(i + 1) % 3] * (1 - v.w);
    vertices[i] = view * blend * vec4(v.xyz, 1) + view[1][i % 4];
}
