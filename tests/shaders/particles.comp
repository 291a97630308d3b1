#version 450
// One step of charged particles in a field. The mass fills the position's padding; the velocity's stays untouched.
layout(local_size_x = 32) in;
struct Particle { vec3 position; float mass; vec3 velocity; };
layout(binding = 0) buffer Particles { Particle particles[]; };
layout(binding = 1) uniform Field { vec3 magnetic; float dt; };

void main() {
    Particle p = particles[gl_GlobalInvocationID.x];
    vec3 force = cross(p.velocity, magnetic) - normalize(p.position) / (1 + length(p.position));
    p.velocity += force * dt / p.mass;
    p.position += p.velocity * dt;
    particles[gl_GlobalInvocationID.x] = p;
}
