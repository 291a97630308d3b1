// Counts the top four bits of each input, and keeps the largest input. Work-group memory starts as zero.
struct Histogram { largest: atomic<u32>, bins: array<atomic<u32>> }
@group(0) @binding(0) var<storage, read_write> histogram: Histogram;
@group(0) @binding(1) var<storage> input: array<u32>;
var<workgroup> bins: array<atomic<u32>, 16>;

@compute @workgroup_size(32)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) i: u32) {
    atomicAdd(&bins[input[id.x] >> 28], 1);
    atomicMax(&histogram.largest, input[id.x]);
    workgroupBarrier();
    if i < 16 {
        atomicAdd(&histogram.bins[i], atomicLoad(&bins[i]));
    }
}
