// An inclusive prefix sum in place, by Hillis and Steele's method.
@group(0) @binding(0) var<storage, read_write> data: array<u32, 128>;
var<workgroup> rows: array<array<u32, 128>, 2>;

@compute @workgroup_size(128)
fn main(@builtin(local_invocation_index) i: u32) {
    var row = 0;
    rows[0][i] = data[i];
    for (var distance = 1u; distance < 128; distance *= 2) {
        workgroupBarrier();
        rows[1 - row][i] = rows[row][i] + select(0, rows[row][i - distance], i >= distance);
        row = 1 - row;
    }
    data[i] = rows[row][i];
}
