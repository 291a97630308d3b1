// Grades packed 8-bit pixels: to linear light, exposure, less saturation, and a soft alpha.
@group(0) @binding(0) var<storage, read_write> graded: array<vec4f>;
@group(0) @binding(1) var<storage> pixels: array<u32>;

@compute @workgroup_size(32)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let pixel = unpack4x8unorm(pixels[id.x]);
    let exposed = 1 - exp(-2 * pow(pixel.rgb, vec3(2.2)));
    let grey = dot(exposed, vec3(0.25, 0.5, 0.25));
    graded[id.x] = vec4(mix(vec3(grey), exposed, 0.75), smoothstep(0.25, 0.75, pixel.a));
}
