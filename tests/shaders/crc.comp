#version 450
// The CRC-32 of each word, five bits at a time from a table, and then the last two.
layout(local_size_x = 32) in;
const uint TABLE[] = {
    0x00000000u, 0x0edb8832u, 0x1db71064u, 0x136c9856u, 0x3b6e20c8u, 0x35b5a8fau, 0x26d930acu, 0x2802b89eu,
    0x76dc4190u, 0x7807c9a2u, 0x6b6b51f4u, 0x65b0d9c6u, 0x4db26158u, 0x4369e96au, 0x5005713cu, 0x5edef90eu,
    0xedb88320u, 0xe3630b12u, 0xf00f9344u, 0xfed41b76u, 0xd6d6a3e8u, 0xd80d2bdau, 0xcb61b38cu, 0xc5ba3bbeu,
    0x9b64c2b0u, 0x95bf4a82u, 0x86d3d2d4u, 0x88085ae6u, 0xa00ae278u, 0xaed16a4au, 0xbdbdf21cu, 0xb3667a2eu};
layout(binding = 0) writeonly buffer Checksums { uint checksums[]; };
layout(binding = 1) readonly buffer Words { uint words[]; };

void main() {
    uint crc = ~words[gl_GlobalInvocationID.x];
    for (int step = 0; step < 6; step++)
        crc = crc >> 5 ^ TABLE[crc & 31];
    checksums[gl_GlobalInvocationID.x] = ~(crc >> 2 ^ TABLE[(crc & 3) << 3]);
}
