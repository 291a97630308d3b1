// Compare-and-exchange on floats and doubles, on which the translator crashes. It compares bits, so it is that on integers.

#if __OPENCL_C_VERSION__ >= 200

#define __GEN_FLOAT_EXCHANGE(name, real, bits, space, expected_space) \
    __GEN_BUILTIN bool name(volatile space atomic_##real *object, expected_space real *expected, real desired) { \
        return name((volatile atomic_##bits *)object, (bits *)expected, as_##bits(desired)); \
    } \
    __GEN_BUILTIN bool name##_explicit(volatile space atomic_##real *object, expected_space real *expected, \
                                       real desired, memory_order success, memory_order failure) { \
        return name##_explicit((volatile atomic_##bits *)object, (bits *)expected, as_##bits(desired), success, failure); \
    } \
    __GEN_BUILTIN bool name##_explicit(volatile space atomic_##real *object, expected_space real *expected, \
                                       real desired, memory_order success, memory_order failure, memory_scope scope) { \
        return name##_explicit((volatile atomic_##bits *)object, (bits *)expected, as_##bits(desired), success, failure, scope); \
    }

#define __GEN_FLOAT_EXCHANGES(real, bits, space, expected_space) \
    __GEN_FLOAT_EXCHANGE(atomic_compare_exchange_strong, real, bits, space, expected_space) \
    __GEN_FLOAT_EXCHANGE(atomic_compare_exchange_weak, real, bits, space, expected_space)

#define __GEN_ALL_FLOAT_EXCHANGES(real, bits) \
    __GEN_FLOAT_EXCHANGES(real, bits, __generic, __generic) \
    __GEN_FLOAT_EXCHANGES(real, bits, __global, __global) \
    __GEN_FLOAT_EXCHANGES(real, bits, __global, __local) \
    __GEN_FLOAT_EXCHANGES(real, bits, __global, __private) \
    __GEN_FLOAT_EXCHANGES(real, bits, __local, __global) \
    __GEN_FLOAT_EXCHANGES(real, bits, __local, __local) \
    __GEN_FLOAT_EXCHANGES(real, bits, __local, __private)

__GEN_ALL_FLOAT_EXCHANGES(float, int)
#ifdef cl_khr_fp64
__GEN_ALL_FLOAT_EXCHANGES(double, long)
#endif

#endif
