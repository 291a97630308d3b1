#version 450
// A table of functions of one variable, for a plot.
layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer Table { float table[][24]; };
layout(binding = 1) readonly buffer Xs { float xs[]; };

void main() {
    float x = xs[gl_GlobalInvocationID.x], whole, rest = modf(5 * x, whole);
    int exponent;
    float fraction = frexp(x, exponent);
    table[gl_GlobalInvocationID.x] = float[](
        tan(x), asin(x), atan(x), atan(x, -0.5), sinh(x), cosh(x), tanh(x), asinh(x), acosh(x + 2), atanh(x),
        exp2(x), log2(x + 4), inversesqrt(x + 2), degrees(x), sign(x), fract(x), roundEven(5 * x), step(0.25, x),
        rest, whole, fraction, exponent, ldexp(x, 3), mod(5 * x, 1.5 * sign(x)));
}
