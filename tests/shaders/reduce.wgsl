// The sum of each group's inputs, by a tree in work-group memory.
@group(0) @binding(0) var<storage, read_write> sums: array<u32>;
@group(0) @binding(1) var<storage> input: array<u32>;
var<workgroup> partial: array<u32, 64>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) i: u32,
        @builtin(workgroup_id) group: vec3u) {
    partial[i] = input[id.x];
    for (var stride = 32u; stride > 0; stride >>= 1) {
        workgroupBarrier();
        if i < stride {
            partial[i] += partial[i + stride];
        }
    }
    sums[group.x] = workgroupUniformLoad(&partial[0]);
}
