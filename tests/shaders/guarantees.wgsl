// What WGSL defines and SPIR-V does not. `odd` holds 0, -1, the least integer, 35 and an index far out of bounds.
@group(0) @binding(0) var<storage, read_write> out: array<i32>;
@group(0) @binding(1) var<storage> odd: array<i32>;
@group(0) @binding(2) var<storage, read_write> counters: array<array<atomic<i32>, 2>>;
var<workgroup> untouched: array<vec3i, 300>;

@compute @workgroup_size(1)
fn main() {
    var few = array(7, 7, 7);
    var blank: array<i32, 100>;
    out[0] = 9 / odd[0];
    out[1] = 9 % odd[0];
    out[2] = odd[2] / odd[1];
    out[3] = odd[2] % odd[1];
    out[4] = 1 << u32(odd[3]);
    out[5] = odd[odd[4]];
    out[6] = few[odd[4]];
    out[7] = untouched[odd[3] + 264].z + blank[odd[3]];
    out[8] = -7 % (odd[3] - 32);
    out[9] = atomicAdd(&counters[0][odd[3] - 33], 1) + atomicAdd(&counters[2][0], 1) + atomicAdd(&counters[1][0], 1);
    out[odd[4]] = 1;
    out[odd[1]] = 1;
}
