#version 450
// Normal deviates by the Box-Muller transform, from a PCG generator whose state is a private variable.
layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer Deviates { vec2 deviates[]; };
uint state = 12345;

float next() {
    state = state * 747796405u + 2891336453u;
    uint word = ((state >> ((state >> 28) + 4)) ^ state) * 277803737u;
    return (float(word >> 9) + 0.5) / 16777216;
}

void main() {
    state += gl_GlobalInvocationID.x;
    float radius = sqrt(-2 * log(next()));
    float angle = radians(720 * next());
    deviates[gl_GlobalInvocationID.x] = radius * vec2(cos(angle), sin(angle));
}
