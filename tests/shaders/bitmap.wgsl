// What an allocator asks of a bitmap's words.
@group(0) @binding(0) var<storage, read_write> facts: array<array<u32, 8>>;
@group(0) @binding(1) var<storage> words: array<u32>;

@compute @workgroup_size(33)
fn main(@builtin(local_invocation_index) count: u32) {
    let word = words[count];
    let offset = (32 - count) / 2;
    facts[count] = array(
        countOneBits(word), reverseBits(word), firstTrailingBit(word), firstLeadingBit(word),
        u32(firstLeadingBit(i32(word))), extractBits(word, offset, count), u32(extractBits(i32(word), offset, count)),
        insertBits(word, 0x55555555, offset, count));
}
