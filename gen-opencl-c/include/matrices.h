// Intel's extensions for matrix units, which clang does not know.

#ifdef cl_intel_bfloat16_conversions

#define __GEN_BFLOAT(n)                                                                                    \
    __attribute__((overloadable, const)) short##n __spirv_ConvertFToBF16INTEL(float##n);                   \
    __attribute__((overloadable, const)) float##n __spirv_ConvertBF16ToFINTEL(short##n);                   \
    __GEN_BUILTIN ushort##n intel_convert_bfloat16##n##_as_ushort##n(float##n x) {                         \
        return __builtin_astype(__spirv_ConvertFToBF16INTEL(x), ushort##n);                                \
    }                                                                                                      \
    __GEN_BUILTIN float##n intel_convert_as_bfloat16##n##_float##n(ushort##n x) {                          \
        return __spirv_ConvertBF16ToFINTEL(__builtin_astype(x, short##n));                                 \
    }

__GEN_BFLOAT() __GEN_BFLOAT(2) __GEN_BFLOAT(3) __GEN_BFLOAT(4) __GEN_BFLOAT(8) __GEN_BFLOAT(16)

#endif

#ifdef cl_intel_subgroup_matrix_multiply_accumulate

// The flags are SPIR-V's "Matrix Multiply Accumulate Operands".
#define __GEN_MAD(factors, k, flags, left, right, sum)                                                     \
    __GEN_INSTRUCTION sum __spirv_SubgroupMatrixMultiplyAccumulateINTEL(int, left, right, sum, int);       \
    __GEN_BUILTIN sum intel_sub_group_##factors##_matrix_mad_k##k(left a, right b, sum c) {                \
        return __spirv_SubgroupMatrixMultiplyAccumulateINTEL(k, a, b, c, flags);                           \
    }
#define __GEN_MADS(factors, k, flags, left, right, sum)                                                    \
    __GEN_MAD(factors, k, flags, left, right, sum) __GEN_MAD(factors, k, flags, left##2, right, sum##2)    \
    __GEN_MAD(factors, k, flags, left##4, right, sum##4) __GEN_MAD(factors, k, flags, left##8, right, sum##8)
#define __GEN_INTEGER_MADS(bits, k, flags, left)                                                           \
    __GEN_MADS(i##bits##_i##bits, k, flags | 3, left, int8, int)                                           \
    __GEN_MADS(i##bits##_u##bits, k, flags | 1, left, uint8, int)                                          \
    __GEN_MADS(u##bits##_i##bits, k, flags | 2, u##left, int8, int)                                        \
    __GEN_MADS(u##bits##_u##bits, k, flags, u##left, uint8, int)
#define __GEN_ALL_MADS(left)                                                                               \
    __GEN_INTEGER_MADS(8, 32, 0x30, left) __GEN_INTEGER_MADS(4, 64, 0xC0, left)                            \
    __GEN_MADS(f16_f16, 16, 0xC00, left, int8, float) __GEN_MADS(bf16_bf16, 16, 0x3000, left, int8, float)

// The targets with 2D blocks multiply in sub-groups of 16, and the others in sub-groups of 8.
#ifdef cl_intel_subgroup_2d_block_io
__GEN_ALL_MADS(short)
__GEN_MADS(bf16_bf16, 16, 0x300C, short, int8, short)
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
__GEN_MADS(f16_f16, 16, 0xC00, short, int8, half)
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
#else
__GEN_ALL_MADS(int)
#endif

#endif

#ifdef cl_intel_subgroup_2d_block_io

#define __GEN_MATRIX __global void *base, int width, int height, int pitch, int2 at

__GEN_INSTRUCTION void __spirv_Subgroup2DBlockLoadINTEL(int, int, int, int, __GEN_MATRIX, __private void *);
__GEN_INSTRUCTION void __spirv_Subgroup2DBlockLoadTransformINTEL(int, int, int, int, __GEN_MATRIX, __private void *);
__GEN_INSTRUCTION void __spirv_Subgroup2DBlockLoadTransposeINTEL(int, int, int, int, __GEN_MATRIX, __private void *);
__GEN_INSTRUCTION void __spirv_Subgroup2DBlockPrefetchINTEL(int, int, int, int, __GEN_MATRIX);
__GEN_INSTRUCTION void __spirv_Subgroup2DBlockStoreINTEL(int, int, int, int, __private void *, __GEN_MATRIX);

#define __GEN_2D(verb, bits, rows, columns, count) intel_sub_group_2d_block_##verb##_##bits##b_##rows##r##columns##x##count##c
#define __GEN_LOAD(verb, how, bits, rows, columns, count, type)                                            \
    __GEN_BUILTIN void __GEN_2D(verb, bits, rows, columns, count)(__GEN_MATRIX, __private type *to) {      \
        __spirv_Subgroup2DBlockLoad##how##INTEL(bits / 8, columns, rows, count, base, width, height, pitch, at, to); \
    }
#define __GEN_PREFETCH(bits, rows, columns, count)                                                         \
    __GEN_BUILTIN void __GEN_2D(prefetch, bits, rows, columns, count)(__GEN_MATRIX) {                      \
        __spirv_Subgroup2DBlockPrefetchINTEL(bits / 8, columns, rows, count, base, width, height, pitch, at); \
    }
#define __GEN_READ(bits, rows, columns, count, type)                                                       \
    __GEN_LOAD(read, , bits, rows, columns, count, type) __GEN_PREFETCH(bits, rows, columns, count)
#define __GEN_WRITE(bits, rows, columns, count, type)                                                      \
    __GEN_BUILTIN void __GEN_2D(write, bits, rows, columns, count)(__GEN_MATRIX, __private type *from) {   \
        __spirv_Subgroup2DBlockStoreINTEL(bits / 8, columns, rows, count, from, base, width, height, pitch, at); \
    }
#define __GEN_UP_TO_8_ROWS(define, bits, columns, count, type) \
    define(bits, 1, columns, count, type) define(bits, 2, columns, count, type) define(bits, 4, columns, count, type) define(bits, 8, columns, count, type)
#define __GEN_READS(bits, columns, count, type) \
    __GEN_UP_TO_8_ROWS(__GEN_READ, bits, columns, count, type) __GEN_READ(bits, 16, columns, count, type) __GEN_READ(bits, 32, columns, count, type)

__GEN_READS(8, 32, 1, ushort) __GEN_READS(8, 32, 2, ushort)
__GEN_READS(16, 16, 1, ushort) __GEN_READS(16, 16, 2, ushort)
__GEN_READS(32, 8, 1, uint) __GEN_READS(32, 8, 2, uint) __GEN_READS(32, 16, 1, uint)
__GEN_READ(8, 8, 16, 4, uchar) __GEN_READ(8, 16, 16, 4, uchar) __GEN_READ(8, 32, 16, 4, uchar)
__GEN_PREFETCH(8, 32, 16, 1) __GEN_PREFETCH(8, 32, 16, 2)

__GEN_LOAD(read_transform, Transform, 8, 32, 16, 1, uint)
__GEN_LOAD(read_transform, Transform, 8, 32, 16, 2, uint)
__GEN_LOAD(read_transform, Transform, 8, 32, 16, 4, uint)
__GEN_LOAD(read_transform, Transform, 16, 16, 16, 1, uint)
__GEN_LOAD(read_transform, Transform, 16, 16, 16, 2, uint)
__GEN_LOAD(read_transform, Transform, 16, 32, 16, 1, uint)
__GEN_LOAD(read_transform, Transform, 16, 32, 16, 2, uint)
__GEN_LOAD(read_transpose, Transpose, 32, 16, 8, 1, uint)
__GEN_LOAD(read_transpose, Transpose, 32, 32, 8, 1, uint)

__GEN_UP_TO_8_ROWS(__GEN_WRITE, 8, 16, 1, uchar) __GEN_UP_TO_8_ROWS(__GEN_WRITE, 8, 32, 1, ushort)
__GEN_UP_TO_8_ROWS(__GEN_WRITE, 16, 16, 1, ushort) __GEN_UP_TO_8_ROWS(__GEN_WRITE, 32, 16, 1, uint)

#endif
