#version 450
// One generation of Conway's Life on a torus of 12 by 8 cells.
layout(local_size_x = 6, local_size_y = 4) in;
const ivec2 SIZE = ivec2(12, 8);
layout(binding = 0) writeonly buffer Next { bool next[]; };
layout(binding = 1) readonly buffer Cells { bool cells[]; };

bool is_alive(ivec2 at) {
    ivec2 wrapped = (at + SIZE) % SIZE;
    return cells[wrapped.y * SIZE.x + wrapped.x];
}

void main() {
    ivec2 here = ivec2(gl_GlobalInvocationID);
    uint neighbours = 0;
    for (int k = 0; k < 9; k++) {
        ivec2 step = ivec2(k % 3, k / 3) - 1;
        if (any(notEqual(step, ivec2(0))))
            neighbours += uint(is_alive(here + step));
    }
    next[here.y * SIZE.x + here.x] = neighbours == 3 || neighbours == 2 && is_alive(here);
}
