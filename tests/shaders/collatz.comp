#version 450
// How many steps of the Collatz sequence bring each number to 1, or -1 past a limit that the host can set.
layout(local_size_x = 16, local_size_x_id = 0) in;
layout(constant_id = 7) const int limit = 1000;
const int attempts = limit + 1;
layout(binding = 0) buffer Numbers { int numbers[]; };

int steps(int n) {
    for (int count = 0; count < attempts; count++) {
        if (n == 1)
            return count;
        n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    }
    return -1;
}

void main() {
    numbers[gl_GlobalInvocationID.x] = steps(numbers[gl_GlobalInvocationID.x]);
}
