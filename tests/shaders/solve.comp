#version 450
// Multiplies matrices of each size by their inverses, which gives each vector back.
layout(local_size_x = 8) in;
layout(binding = 0) buffer Vectors { vec4 vectors[]; };
layout(binding = 1) readonly buffer Matrices { mat4 matrices[]; };

void main() {
    vec4 v = vectors[gl_LocalInvocationIndex];
    mat4 m = matrices[gl_LocalInvocationIndex] + mat4(4) + outerProduct(v, v.wzyx) / 8;
    v = inverse(m) * (m * v);
    v.xyz = (v.xyz * mat3(m)) * inverse(mat3(m));
    v.zw = inverse(mat2(m)) * mat2(m) * v.zw;
    vectors[gl_LocalInvocationIndex] = 2 * v;
}
