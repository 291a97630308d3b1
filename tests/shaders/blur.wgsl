// A 5 by 5 binomial blur that repeats the picture's edge.
const WEIGHTS = array(1.0, 4.0, 6.0, 4.0, 1.0);
@group(0) @binding(0) var<storage, read_write> output: array<f32>;
@group(0) @binding(1) var<storage> input: array<f32>;

@compute @workgroup_size(8, 4)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let size = vec2i(groups.xy) * vec2(8, 4);
    var sum = 0.0;
    for (var dy = -2; dy <= 2; dy++) {
        for (var dx = -2; dx <= 2; dx++) {
            let at = clamp(vec2i(id.xy) + vec2(dx, dy), vec2(0), size - 1);
            sum += WEIGHTS[dx + 2] * WEIGHTS[dy + 2] * input[at.y * size.x + at.x];
        }
    }
    output[id.y * u32(size.x) + id.x] = sum / 256;
}
