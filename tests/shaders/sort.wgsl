// A bitonic sort of 64 keys in a storage buffer.
@group(0) @binding(0) var<storage, read_write> keys: array<i32, 64>;

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) i: u32) {
    for (var size = 2u; size <= 64; size <<= 1) {
        for (var stride = size >> 1; stride > 0; stride >>= 1) {
            let pair = vec2(keys[i], keys[i ^ stride]);
            storageBarrier();
            let keeps_less = ((i & size) == 0) == ((i & stride) == 0);
            keys[i] = select(max(pair.x, pair.y), min(pair.x, pair.y), keeps_less);
            storageBarrier();
        }
    }
}
