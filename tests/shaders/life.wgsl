// One generation of Conway's Life on a torus of 12 by 8 cells.
const SIZE = vec2(12, 8);
@group(0) @binding(0) var<storage, read_write> next: array<u32>;
@group(0) @binding(1) var<storage> cells: array<u32>;

fn is_alive(at: vec2i) -> bool {
    let wrapped = (at + SIZE) % SIZE;
    return cells[wrapped.y * SIZE.x + wrapped.x] != 0;
}

@compute @workgroup_size(6, 4)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let here = vec2i(id.xy);
    var neighbours = 0u;
    for (var k = 0; k < 9; k++) {
        let step = vec2(k % 3, k / 3) - 1;
        if all(step == vec2(0)) { continue; }
        neighbours += u32(is_alive(here + step));
    }
    next[here.y * SIZE.x + here.x] = u32(neighbours == 3 || (neighbours == 2 && is_alive(here)));
}
