// One step of charged particles in a field. The mass fills the position's padding; the velocity's stays untouched.
struct Particle { position: vec3f, mass: f32, velocity: vec3f }
struct Field { magnetic: vec3f, dt: f32 }
@group(0) @binding(0) var<storage, read_write> particles: array<Particle>;
@group(0) @binding(1) var<uniform> field: Field;

@compute @workgroup_size(32)
fn main(@builtin(global_invocation_id) id: vec3u) {
    var p = particles[id.x];
    let force = cross(p.velocity, field.magnetic) - normalize(p.position) / (1 + length(p.position));
    p.velocity += force * field.dt / p.mass;
    p.position += p.velocity * field.dt;
    particles[id.x] = p;
}
