// Packs each vertex attribute in the five compact formats, and unpacks it again.
@group(0) @binding(0) var<storage, read_write> decoded: array<array<vec2f, 5>>;
@group(0) @binding(1) var<storage> attributes: array<vec2f>;

@compute @workgroup_size(32)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let v = attributes[id.x];
    decoded[id.x] = array(
        unpack4x8unorm(pack4x8unorm(v.yxxy)).zw, unpack4x8snorm(pack4x8snorm(v.xyyx)).xy,
        unpack2x16unorm(pack2x16unorm(v)), unpack2x16snorm(pack2x16snorm(v)), unpack2x16float(pack2x16float(v)));
}
