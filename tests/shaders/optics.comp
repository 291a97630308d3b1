#version 450
// A ray meets a surface: the side that it sees, its reflection and refraction, and the volume that they span.
layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer Results { vec4 results[][3]; };
layout(binding = 1) readonly buffer Rays { vec4 rays[]; };

void main() {
    vec3 ray = normalize(rays[gl_GlobalInvocationID.x].xyz), up = vec3(0, 0.6, 0.8);
    vec3 normal = faceforward(up, ray, up), mirrored = reflect(ray, normal), bent = refract(ray, normal, 1.25);
    results[gl_GlobalInvocationID.x] = vec4[](
        vec4(normal, acos(-dot(ray, normal))), vec4(mirrored, distance(ray, mirrored)),
        vec4(bent, determinant(mat3(ray, mirrored, up.yzx))));
}
