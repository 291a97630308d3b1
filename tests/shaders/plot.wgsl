// A table of functions of one variable, for a plot.
@group(0) @binding(0) var<storage, read_write> table: array<array<f32, 24>>;
@group(0) @binding(1) var<storage> xs: array<f32>;

@compute @workgroup_size(32)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let x = xs[id.x];
    let parts = modf(5 * x);
    let split = frexp(x);
    table[id.x] = array(
        tan(x), asin(x), atan(x), atan2(x, -0.5), sinh(x), cosh(x), tanh(x), asinh(x), acosh(x + 2), atanh(x),
        exp2(x), log2(x + 4), inverseSqrt(x + 2), degrees(x), sign(x), fract(x), round(5 * x), step(0.25, x),
        parts.fract, parts.whole, split.fract, f32(split.exp), ldexp(x, 3), (5 * x) % 1.5);
}
