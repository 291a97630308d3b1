/*launch
m, n, k = 48, 96, 160
a, b = floats((m, k), dtype=np.float16), floats((k, n), dtype=np.float16)
c = Out(zeros((m, n), np.float32), (a.astype(np.float64) @ b.astype(np.float64)).astype(np.float32), abs=2e-5)
run("half_gemm", (n // 2, m // 16), (16, 1), c, a, b, np.int32(m), np.int32(n), np.int32(k))
*/
// C = A B on the matrix unit, for row-major halves A (m by k) and B (k by n), and floats C.
//
// Each sub-group makes a tile of 16 rows and twice as many columns as it has work-items. 16 divides m, and 32 n and k.
// Launch n / 2 by m / 16 work-items, in groups that are 16 wide.

#define ROWS 16

#ifdef cl_intel_subgroup_2d_block_io

// Xe2 and Xe3: a message loads each operand as the unit takes it.
__attribute__((intel_reqd_sub_group_size(16)))
kernel void half_gemm(global float *c, global ushort *a, global ushort *b, int m, int n, int k)
{
    int column = 2 * (get_global_id(0) - get_sub_group_local_id()), row = ROWS * get_global_id(1);
    float8 sums[2][2] = {{0, 0}, {0, 0}};
    for (int inner = 0; inner < k; inner += 16) {
        short8 left[2];
        int8 right[2];
        intel_sub_group_2d_block_read_16b_16r16x1c(a, 2 * k, m, 2 * k, (int2)(inner, row), (ushort *)left);
        intel_sub_group_2d_block_read_transform_16b_16r16x2c(b, 2 * n, k, 2 * n, (int2)(column, inner), (uint *)right);
        for (int y = 0; y < 2; y++)
            for (int x = 0; x < 2; x++)
                sums[y][x] = intel_sub_group_f16_f16_matrix_mad_k16(left[y], right[x], sums[y][x]);
    }
    for (int y = 0; y < 2; y++)
        for (int x = 0; x < 2; x++)
            intel_sub_group_2d_block_write_32b_8r16x1c(c, 4 * n, m, 4 * n, (int2)(column + 16 * x, row + 8 * y), (uint *)&sums[y][x]);
}

#else

// Xe-HPG: each work-item gathers two halves of each of A's rows, and a column of B.
__attribute__((intel_reqd_sub_group_size(8)))
kernel void half_gemm(global float *c, global ushort *a, global ushort *b, int m, int n, int k)
{
    int lane = get_sub_group_local_id(), column = 2 * (get_global_id(0) - lane) + lane, row = ROWS * get_global_id(1);
    float8 sums[2][2] = {{0, 0}, {0, 0}};
    for (int inner = 0; inner < k; inner += 16) {
        int left[2][8], right[2][8];
        for (int i = 0; i < 8; i++) {
            for (int side = 0; side < 2; side++) {
                global ushort *pair = b + (inner + 2 * i) * n + column + 8 * side;
                left[side][i] = ((global int *)(a + (row + 8 * side + i) * k + inner))[lane];
                right[side][i] = pair[0] | pair[n] << 16;
            }
        }
        for (int y = 0; y < 2; y++)
            for (int x = 0; x < 2; x++)
                sums[y][x] = intel_sub_group_f16_f16_matrix_mad_k16(vload8(0, left[y]), vload8(0, right[x]), sums[y][x]);
    }
    for (int y = 0; y < 2; y++)
        for (int i = 0; i < 8; i++)
            for (int x = 0; x < 2; x++)
                c[(row + 8 * y + i) * n + column + 8 * x] = sums[y][x][i];
}

#endif
