// Blends each texel with its neighbour to the right, and keeps what else a texture tells in a storage texture.
@group(0) @binding(0) var<storage, read_write> out: array<vec4f>;
@group(0) @binding(1) var picture: texture_2d<f32>;
@group(0) @binding(2) var blend: sampler;
@group(0) @binding(3) var counts: texture_storage_2d<r32uint, read_write>;

@compute @workgroup_size(4, 2)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let size = textureDimensions(picture);
    let corner = vec2f(id.xy + 1) / vec2f(size);
    textureStore(counts, id.xy, textureLoad(counts, id.xy) + size.x);
    let between = textureSampleLevel(picture, blend, corner - vec2(0, 0.25), 0).r;
    let own = textureLoad(picture, id.xy, 0).r;
    out[id.y * 4 + id.x] = vec4(between, own, textureGather(0, picture, blend, corner).x, f32(textureLoad(counts, id.xy).r));
}
