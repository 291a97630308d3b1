#version 450
// As textures.wgsl, with a combined image and sampler.
layout(local_size_x = 4, local_size_y = 2) in;
layout(binding = 0) buffer Out { vec4 results[]; };
layout(binding = 1) uniform sampler2D picture;
layout(binding = 3, r32ui) uniform uimage2D counts;

void main() {
    ivec2 id = ivec2(gl_GlobalInvocationID.xy), size = textureSize(picture, 0);
    vec2 corner = vec2(id + 1) / vec2(size);
    imageStore(counts, id, imageLoad(counts, id) + size.x);
    float between = textureLod(picture, corner - vec2(0, 0.25), 0).r;
    float own = texelFetch(picture, id, 0).r;
    results[id.y * 4 + id.x] = vec4(between, own, textureGather(picture, corner).x, imageLoad(counts, id).r);
}
