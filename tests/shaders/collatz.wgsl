// How many steps of the Collatz sequence bring each number to 1, or -1 past a limit that the host can set.
@id(7) override limit: i32 = 1000;
@group(0) @binding(0) var<storage, read_write> numbers: array<i32>;

fn steps(start: i32) -> i32 {
    var n = start;
    var count = 0;
    loop {
        if n == 1 { return count; }
        n = select(3 * n + 1, n / 2, n % 2 == 0);
        continuing {
            count++;
            break if count > limit;
        }
    }
    return -1;
}

@compute @workgroup_size(16)
fn main(@builtin(global_invocation_id) id: vec3u) {
    numbers[id.x] = steps(numbers[id.x]);
}
