#version 450
// y = a x + y over a buffer of any length.
layout(local_size_x = 64) in;
layout(set = 1, binding = 0) uniform Params { float a; };
layout(binding = 1) readonly buffer X { float x[]; };
layout(binding = 0) buffer Y { float y[]; };
layout(binding = 2) buffer Unused { float unused[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i < y.length())
        y[i] += a * x[i];
}
