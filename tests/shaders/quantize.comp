#version 450
// Packs each vertex attribute in the five compact formats, and unpacks it again.
layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer Decoded { vec2 decoded[][5]; };
layout(binding = 1) readonly buffer Attributes { vec2 attributes[]; };

void main() {
    vec2 v = attributes[gl_GlobalInvocationID.x];
    decoded[gl_GlobalInvocationID.x] = vec2[](
        unpackUnorm4x8(packUnorm4x8(v.yxxy)).zw, unpackSnorm4x8(packSnorm4x8(v.xyyx)).xy,
        unpackUnorm2x16(packUnorm2x16(v)), unpackSnorm2x16(packSnorm2x16(v)), unpackHalf2x16(packHalf2x16(v)));
}
