// Normal deviates by the Box-Muller transform, from a PCG generator whose state is a private variable.
@group(0) @binding(0) var<storage, read_write> deviates: array<vec2f>;
var<private> state = 12345u;

fn uniform() -> f32 {
    state = state * 747796405 + 2891336453;
    let word = ((state >> ((state >> 28) + 4)) ^ state) * 277803737;
    return (f32(word >> 9) + 0.5) / 16777216;
}

@compute @workgroup_size(32)
fn main(@builtin(global_invocation_id) id: vec3u) {
    state += id.x;
    let radius = sqrt(-2 * log(uniform()));
    let angle = radians(720 * uniform());
    deviates[id.x] = radius * vec2(cos(angle), sin(angle));
}
