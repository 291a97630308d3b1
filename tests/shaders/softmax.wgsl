// The softmax of each row, in place. The row's length and the temperature are push constants.
struct Settings { columns: u32, temperature: f32 }
var<immediate> settings: Settings;
@group(0) @binding(0) var<storage, read_write> data: array<f32>;

fn weight(at: u32, top: f32) -> f32 {
    return exp((data[at] - top) / settings.temperature);
}

@compute @workgroup_size(8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let start = id.x * settings.columns;
    let end = start + settings.columns;
    var top = data[start];
    var sum = 0.0;
    for (var at = start; at < end; at++) { top = max(top, data[at]); }
    for (var at = start; at < end; at++) { sum += weight(at, top); }
    for (var at = start; at < end; at++) { data[at] = weight(at, top) / sum; }
}
