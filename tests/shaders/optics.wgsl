// A ray meets a surface: the side that it sees, its reflection and refraction, and the volume that they span.
@group(0) @binding(0) var<storage, read_write> results: array<array<vec4f, 3>>;
@group(0) @binding(1) var<storage> rays: array<vec4f>;

@compute @workgroup_size(32)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let ray = normalize(rays[id.x].xyz);
    let up = vec3(0.0, 0.6, 0.8);
    let normal = faceForward(up, ray, up);
    let mirrored = reflect(ray, normal);
    let bent = refract(ray, normal, 1.25);
    results[id.x] = array(
        vec4(normal, acos(-dot(ray, normal))), vec4(mirrored, distance(ray, mirrored)),
        vec4(bent, determinant(mat3x3(ray, mirrored, up.yzx))));
}
