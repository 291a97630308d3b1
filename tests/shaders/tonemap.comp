#version 450
// Grades packed 8-bit pixels: to linear light, exposure, less saturation, and a soft alpha.
layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer Graded { vec4 graded[]; };
layout(binding = 1) readonly buffer Pixels { uint pixels[]; };

void main() {
    vec4 pixel = unpackUnorm4x8(pixels[gl_GlobalInvocationID.x]);
    vec3 exposed = 1 - exp(-2 * pow(pixel.rgb, vec3(2.2)));
    float grey = dot(exposed, vec3(0.25, 0.5, 0.25));
    graded[gl_GlobalInvocationID.x] = vec4(mix(vec3(grey), exposed, 0.75), smoothstep(0.25, 0.75, pixel.a));
}
