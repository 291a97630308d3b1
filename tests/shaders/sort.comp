#version 450
// A bitonic sort of 64 keys in a storage buffer.
layout(local_size_x = 64) in;
layout(binding = 0) coherent buffer Keys { int keys[64]; };

void order(inout int low, inout int high) {
    if (low > high) {
        int larger = low;
        low = high;
        high = larger;
    }
}

void main() {
    uint i = gl_LocalInvocationIndex;
    for (uint size = 2; size <= 64; size <<= 1)
        for (uint stride = size >> 1; stride > 0; stride >>= 1) {
            if ((i & stride) == 0) {
                uint low = (i & size) == 0 ? i : i ^ stride;
                order(keys[low], keys[low ^ stride]);
            }
            memoryBarrierBuffer();
            barrier();
        }
}
