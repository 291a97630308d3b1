// Moves the odd inputs to the front, in order, with sub-group operations of any width. The count comes first.
struct Kept { count: u32, values: array<u32> }
@group(0) @binding(0) var<storage, read_write> kept: Kept;
@group(0) @binding(1) var<storage> input: array<u32>;
var<workgroup> totals: array<u32, 16>;

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) i: u32, @builtin(subgroup_id) subgroup: u32,
        @builtin(subgroup_size) width: u32) {
    let keeps = input[i] & 1;
    var place = subgroupExclusiveAdd(keeps);
    totals[subgroup] = subgroupShuffle(place + keeps, width - 1);
    workgroupBarrier();
    for (var before = 0u; before < subgroup; before++) {
        place += totals[before];
    }
    if keeps != 0 {
        kept.values[place] = input[i];
    }
    if i == 63 {
        kept.count = place + keeps;
    }
}
