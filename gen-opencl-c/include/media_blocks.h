// Blocks of images that clang does not declare. The translator knows the functions by their names.

// clang 15 has these four for `read_only` images.
#ifdef cl_intel_subgroups_short
__GEN_INSTRUCTION void intel_sub_group_block_write_ui(__write_only image2d_t, int2, uint);
__GEN_INSTRUCTION void intel_sub_group_block_write_ui2(__write_only image2d_t, int2, uint2);
__GEN_INSTRUCTION void intel_sub_group_block_write_ui4(__write_only image2d_t, int2, uint4);
__GEN_INSTRUCTION void intel_sub_group_block_write_ui8(__write_only image2d_t, int2, uint8);
#endif

#ifdef cl_intel_media_block_io

#define __GEN_MEDIA_READ(type, suffix, access) \
    __GEN_INSTRUCTION type intel_sub_group_media_block_read_##suffix(int2, int, int, access image2d_t);
#define __GEN_MEDIA_WRITE(type, suffix, access) \
    __GEN_INSTRUCTION void intel_sub_group_media_block_write_##suffix(int2, int, int, type, access image2d_t);

#if __OPENCL_C_VERSION__ >= 200
#define __GEN_MEDIA_UPDATE(type, suffix) \
    __GEN_MEDIA_READ(type, suffix, __read_write) __GEN_MEDIA_WRITE(type, suffix, __read_write)
#else
#define __GEN_MEDIA_UPDATE(type, suffix)
#endif

#define __GEN_MEDIA_BLOCK(type, suffix) \
    __GEN_MEDIA_READ(type, suffix, __read_only) __GEN_MEDIA_WRITE(type, suffix, __write_only) __GEN_MEDIA_UPDATE(type, suffix)

#define __GEN_MEDIA_BLOCKS(type, suffix)                                     \
    __GEN_MEDIA_BLOCK(type, suffix) __GEN_MEDIA_BLOCK(type##2, suffix##2) \
    __GEN_MEDIA_BLOCK(type##4, suffix##4) __GEN_MEDIA_BLOCK(type##8, suffix##8)

__GEN_MEDIA_BLOCKS(uchar, uc)
__GEN_MEDIA_BLOCKS(ushort, us)
__GEN_MEDIA_BLOCKS(uint, ui)
__GEN_MEDIA_BLOCK(uchar16, uc16)
__GEN_MEDIA_BLOCK(ushort16, us16)

#endif
