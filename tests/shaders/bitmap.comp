#version 450
// What an allocator asks of a bitmap's words.
layout(local_size_x = 33) in;
layout(binding = 0) writeonly buffer Facts { uint facts[][8]; };
layout(binding = 1) readonly buffer Words { uint words[]; };

void main() {
    int count = int(gl_LocalInvocationIndex), offset = (32 - count) / 2;
    uint word = words[count];
    facts[count] = uint[](
        bitCount(word), bitfieldReverse(word), findLSB(word), findMSB(word), findMSB(int(word)),
        bitfieldExtract(word, offset, count), bitfieldExtract(int(word), offset, count),
        bitfieldInsert(word, 0x55555555u, offset, count));
}
