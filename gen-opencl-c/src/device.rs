//! What OpenCL C is told of a target.

use gen_isa::Target;

use crate::Version;

/// The value of `__OPENCL_VERSION__`. OpenCL 3.0 makes optional all that any target lacks.
pub const OPENCL_VERSION: u32 = 300;

/// When an extension or a feature is there.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Support {
    Always,
    WithDoubles,
    /// Where there are 64-bit addresses. Elsewhere its macro is not defined, but its types and functions are declared:
    /// source that uses them unasked still parses, so the compiler can refuse the one kernel and compile the others.
    WithA64,
    WithMatrixUnit,
    With2dBlocks,
}

use Support::{Always, With2dBlocks, WithA64, WithDoubles, WithMatrixUnit};

/// Each extension, with the first version of the language that has it.
const EXTENSIONS: &[(&str, Version, Support)] = &[
    ("cl_khr_byte_addressable_store", Version::V1_0, Always),
    // A target without half arithmetic computes in floats, and rounds each result.
    ("cl_khr_fp16", Version::V1_0, Always),
    ("cl_khr_fp64", Version::V1_0, WithDoubles),
    ("cl_khr_global_int32_base_atomics", Version::V1_0, Always),
    ("cl_khr_global_int32_extended_atomics", Version::V1_0, Always),
    ("cl_khr_local_int32_base_atomics", Version::V1_0, Always),
    ("cl_khr_local_int32_extended_atomics", Version::V1_0, Always),
    ("cl_khr_extended_bit_ops", Version::V1_2, Always),
    ("cl_khr_integer_dot_product", Version::V1_2, Always),
    ("cl_khr_subgroups", Version::V1_2, Always),
    ("cl_khr_subgroup_ballot", Version::V1_2, Always),
    ("cl_khr_subgroup_clustered_reduce", Version::V1_2, Always),
    ("cl_khr_subgroup_extended_types", Version::V1_2, Always),
    ("cl_khr_subgroup_non_uniform_arithmetic", Version::V1_2, Always),
    ("cl_khr_subgroup_non_uniform_vote", Version::V1_2, Always),
    ("cl_khr_subgroup_rotate", Version::V1_2, Always),
    ("cl_khr_subgroup_shuffle", Version::V1_2, Always),
    ("cl_khr_subgroup_shuffle_relative", Version::V1_2, Always),
    ("cl_ext_float_atomics", Version::V2_0, Always),
    ("cl_intel_required_subgroup_size", Version::V1_0, Always),
    ("cl_intel_subgroups", Version::V1_2, Always),
    ("cl_intel_subgroups_short", Version::V1_2, Always),
    ("cl_intel_media_block_io", Version::V1_2, Always),
    ("cl_intel_bfloat16_conversions", Version::V1_2, Always),
    ("cl_intel_subgroup_matrix_multiply_accumulate", Version::V1_2, WithMatrixUnit),
    ("cl_intel_subgroup_2d_block_io", Version::V1_2, With2dBlocks),
    ("cl_khr_3d_image_writes", Version::V1_0, Always),
    ("cl_khr_depth_images", Version::V1_2, Always),
    ("cl_khr_int64_base_atomics", Version::V1_0, WithA64),
    ("cl_khr_int64_extended_atomics", Version::V1_0, WithA64),
];

/// The same for the optional features of OpenCL C, and of the extensions.
const FEATURES: &[(&str, Version, Support)] = &[
    ("__opencl_c_atomic_order_acq_rel", Version::V2_0, Always),
    ("__opencl_c_atomic_order_seq_cst", Version::V2_0, Always),
    ("__opencl_c_atomic_scope_all_devices", Version::V2_0, Always),
    ("__opencl_c_atomic_scope_device", Version::V2_0, Always),
    ("__opencl_c_fp64", Version::V3_0, WithDoubles),
    ("__opencl_c_generic_address_space", Version::V2_0, Always),
    ("__opencl_c_int64", Version::V1_0, Always),
    ("__opencl_c_program_scope_global_variables", Version::V2_0, Always),
    ("__opencl_c_subgroups", Version::V3_0, Always),
    ("__opencl_c_work_group_collective_functions", Version::V2_0, Always),
    ("__opencl_c_integer_dot_product_input_4x8bit", Version::V1_2, Always),
    ("__opencl_c_integer_dot_product_input_4x8bit_packed", Version::V1_2, Always),
    ("__opencl_c_ext_fp32_global_atomic_add", Version::V2_0, Always),
    ("__opencl_c_ext_fp32_global_atomic_min_max", Version::V2_0, Always),
    ("__opencl_c_ext_fp32_local_atomic_add", Version::V2_0, Always),
    ("__opencl_c_ext_fp32_local_atomic_min_max", Version::V2_0, Always),
    ("__opencl_c_3d_image_writes", Version::V3_0, Always),
    ("__opencl_c_images", Version::V1_0, Always),
    ("__opencl_c_read_write_images", Version::V2_0, Always),
];

/// What clang, or its header, defines for SPIR whatever it is told, and no target has.
const PRESUMED: &[&str] = &[
    "__opencl_c_device_enqueue",
    "__opencl_c_pipes",
    "__opencl_c_ext_fp16_global_atomic_add",
    "__opencl_c_ext_fp16_global_atomic_load_store",
    "__opencl_c_ext_fp16_global_atomic_min_max",
    "__opencl_c_ext_fp16_local_atomic_add",
    "__opencl_c_ext_fp16_local_atomic_load_store",
    "__opencl_c_ext_fp16_local_atomic_min_max",
    "__opencl_c_ext_fp64_global_atomic_add",
    "__opencl_c_ext_fp64_global_atomic_min_max",
    "__opencl_c_ext_fp64_local_atomic_add",
    "__opencl_c_ext_fp64_local_atomic_min_max",
    "cl_intel_planar_yuv",
];

/// A target as OpenCL C of some version sees it. A macro is defined exactly if its functions work there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Device {
    target: Target,
    version: Version,
    has_doubles: bool,
}

impl Device {
    /// `target`, for source of this version.
    pub fn new(target: Target, version: Version) -> Self {
        Self { target, version, has_doubles: target.has_fp64() }
    }

    /// With doubles, even if the compiler must emulate them. As with Intel's driver, source is told of those only on
    /// request: a program that finds them uses them, and they are many times slower.
    #[must_use]
    pub fn with_doubles(self) -> Self {
        Self { has_doubles: true, ..self }
    }

    /// The extensions, each of which is a macro.
    pub fn extensions(self) -> impl Iterator<Item = &'static str> {
        self.select(EXTENSIONS, false)
    }

    /// The optional features, each of which is a macro.
    pub fn features(self) -> impl Iterator<Item = &'static str> {
        self.select(FEATURES, false)
    }

    /// The extensions and features whose types and functions are declared, whether they work or not.
    pub(crate) fn declared(self) -> impl Iterator<Item = &'static str> {
        self.select(EXTENSIONS, true).chain(self.select(FEATURES, true))
    }

    /// The macros that a front end may have defined, and that must not be.
    pub(crate) fn absent(self) -> impl Iterator<Item = &'static str> {
        let absent = EXTENSIONS.iter().chain(FEATURES).filter(move |row| !self.has(row, false));
        absent.map(|&(name, ..)| name).chain(PRESUMED.iter().copied())
    }

    fn select(
        self,
        table: &'static [(&'static str, Version, Support)],
        if_declared: bool,
    ) -> impl Iterator<Item = &'static str> {
        table.iter().filter(move |row| self.has(row, if_declared)).map(|&(name, ..)| name)
    }

    fn has(self, &(_, since, support): &(&str, Version, Support), if_declared: bool) -> bool {
        self.version >= since
            && match support {
                Always => true,
                WithDoubles => self.has_doubles,
                WithMatrixUnit => self.target.has_matrix_unit(),
                With2dBlocks => self.target.has_2d_blocks(),
                WithA64 => self.target.has_a64() || if_declared,
            }
    }
}
