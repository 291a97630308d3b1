#version 450
// An inclusive prefix sum in place, by Hillis and Steele's method.
layout(local_size_x = 128) in;
layout(binding = 0) buffer Data { uint data[128]; };
shared uint rows[2][128];

void main() {
    uint i = gl_LocalInvocationID.x;
    int row = 0;
    rows[0][i] = data[i];
    for (uint distance = 1; distance < 128; distance *= 2) {
        memoryBarrierShared();
        barrier();
        rows[1 - row][i] = rows[row][i] + (i >= distance ? rows[row][i - distance] : 0);
        row = 1 - row;
    }
    data[i] = rows[row][i];
}
