// The product of two square matrices, in tiles.
const N = 16u;
@group(0) @binding(0) var<storage, read_write> c: array<array<f32, N>, N>;
@group(0) @binding(1) var<storage> a: array<array<f32, N>, N>;
@group(0) @binding(2) var<storage> b: array<array<f32, N>, N>;
var<workgroup> tile_a: array<array<f32, 8>, 8>;
var<workgroup> tile_b: array<array<f32, 8>, 8>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) local: vec3u) {
    var sum = 0.0;
    for (var start = 0u; start < N; start += 8) {
        tile_a[local.y][local.x] = a[id.y][start + local.x];
        tile_b[local.y][local.x] = b[start + local.y][id.x];
        workgroupBarrier();
        for (var k = 0; k < 8; k++) {
            sum = fma(tile_a[local.y][k], tile_b[k][local.x], sum);
        }
        workgroupBarrier();
    }
    c[id.y][id.x] = sum;
}
