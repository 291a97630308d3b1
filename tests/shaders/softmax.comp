#version 450
// The softmax of each row, in place. The row's length and the temperature are push constants.
layout(local_size_x = 8) in;
layout(push_constant) uniform Settings { uint columns; float temperature; };
layout(binding = 0) buffer Data { float data[]; };

float weight(uint at, float top) {
    return exp((data[at] - top) / temperature);
}

void main() {
    uint start = gl_GlobalInvocationID.x * columns, end = start + columns;
    float top = data[start], sum = 0;
    for (uint at = start; at < end; at++) top = max(top, data[at]);
    for (uint at = start; at < end; at++) sum += weight(at, top);
    for (uint at = start; at < end; at++) data[at] = weight(at, top) / sum;
}
