// Blends two bones' matrices by each vertex's weight, and then applies a view that is stored row by row.
struct Pose { bones: array<mat4x4f, 3>, view_rows: mat4x4f }
@group(0) @binding(0) var<storage, read_write> vertices: array<vec4f>;
@group(0) @binding(1) var<uniform> pose: Pose;

@compute @workgroup_size(32)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let v = vertices[id.x];
    let blend = pose.bones[id.x % 3] * v.w + pose.bones[(id.x + 1) % 3] * (1 - v.w);
    vertices[id.x] = transpose(pose.view_rows) * blend * vec4(v.xyz, 1) + pose.view_rows[id.x % 4][1];
}
