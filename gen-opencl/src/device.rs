//! The one device: a subslice of the target, in the simulator.

use gen_isa::{Part, Product, Target};
use gen_opencl_c::Version;
use gen_zebin::{ImageType, printf};
use opencl_sys::*;

use crate::c::DispatchPointer;
use crate::error::{Result, ensure};
use crate::handle::Raw;
use crate::info::{Info, version};
use crate::platform;
use crate::settings::SETTINGS;

pub const INTEL: u32 = 0x8086;
/// A cycle takes a nanosecond.
const MEGAHERTZ: u32 = 1000;
/// The alignment of OpenCL's largest type, `long16`, and so of every buffer.
pub const ALIGNMENT: usize = 128;
const SPIRV_MINOR_VERSIONS: std::ops::RangeInclusive<u32> = 0..=2;

// From `cl_ext_float_atomics`.
const CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4231;
const CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4232;
const CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4233;
/// Sums, minima and maxima, in global and in local memory.
const FLOAT_ATOMICS: u64 = 0b110 | 0b110 << 16;

static DEVICE: DispatchPointer = DispatchPointer::NEW;

pub fn raw() -> Raw {
    DEVICE.raw()
}

pub fn check(handle: Raw) -> Result {
    ensure(handle == raw(), CL_INVALID_DEVICE)
}

pub fn target() -> Target {
    SETTINGS.simulated_target()
}

/// The device, if it is of one of these types.
pub fn of_type(types: cl_device_type) -> Result<Raw> {
    let ours = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_GPU;
    let known = ours | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    // Unknown bits may stand beside the known ones: OpenCV asks for all types as 0xFF.
    ensure(types & known != 0, CL_INVALID_DEVICE_TYPE)?;
    ensure(types & ours != 0 && !SETTINGS.is_malformed, CL_DEVICE_NOT_FOUND).map(|()| raw())
}

/// The most work-items in a group. As in Intel's runtime, that is what a kernel of the narrowest width can have.
pub fn max_group_size() -> usize {
    1 << (u32::from(target().native_width()) * target().max_threads_per_group()).ilog2()
}

/// Gen7 has 2 GiB of addresses, which the simulator spends freely.
pub fn max_allocation() -> usize {
    if target().has_a64() { 1 << 30 } else { 1 << 27 }
}

/// Pointers that the host shares must have its 64 bits.
pub fn has_svm() -> bool {
    target().has_a64()
}

pub fn info(name: cl_device_info) -> Result<Info> {
    [identity, limits, image_limits, arithmetic, features, language]
        .into_iter()
        .find_map(|table| table(target(), name))
        .ok_or(CL_INVALID_VALUE)
}

/// It ends with the PCI id of a part that has the target's limits, as names do in Intel's runtime.
fn device_name(target: Target) -> String {
    let mut parts = target.products().flat_map(Product::parts);
    let part = parts.find(|part| part.max_threads_per_group() == target.max_threads_per_group());
    let id = part.map(Part::pci_ids).and_then(<[_]>::first).map(|id| format!(" [{id:#06x}]"));
    let product = target.product().map_or(target.code_name(), Product::name);
    format!("Intel(R) {product}, simulated{}", id.unwrap_or_default())
}

fn identity(target: Target, name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_TYPE => CL_DEVICE_TYPE_GPU.into(),
        CL_DEVICE_NAME => Info::text(device_name(target)),
        // Programs choose their kernels by these, and should choose as they would on the chip.
        CL_DEVICE_VENDOR => Info::text("Intel(R) Corporation"),
        CL_DEVICE_VENDOR_ID => INTEL.into(),
        CL_DEVICE_PLATFORM => platform::raw().into(),
        CL_DEVICE_PROFILE => Info::text(platform::PROFILE),
        CL_DEVICE_VERSION => Info::text(platform::VERSION),
        CL_DEVICE_NUMERIC_VERSION => version(3, 0).into(),
        // Programs cache binaries by it, so it differs between builds of the library.
        CL_DRIVER_VERSION => Info::text(crate::program::cache::compiler_version()),
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => Info::text("v0000-01-01-00"),
        CL_DEVICE_AVAILABLE | CL_DEVICE_ENDIAN_LITTLE => true.into(),
        CL_DEVICE_REFERENCE_COUNT => 1u32.into(),
        CL_DEVICE_PARENT_DEVICE | CL_DEVICE_PARTITION_PROPERTIES => 0usize.into(),
        CL_DEVICE_PARTITION_TYPE => Info::default(),
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES => 0u32.into(),
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN => 0u64.into(),
        _ => return None,
    })
}

fn limits(target: Target, name: cl_device_info) -> Option<Info> {
    let widths = [8usize, 16, 32].into_iter().filter(|&width| width >= target.native_width().into());
    let widths = widths.filter(|&width| width < 32 || target.has_simd32());
    Some(match name {
        CL_DEVICE_MAX_COMPUTE_UNITS => target.eus_per_subslice().into(),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => MEGAHERTZ.into(),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => 1usize.into(),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => 3u32.into(),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => Info::list([max_group_size(); 3]),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => max_group_size().into(),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => widths.max()?.into(),
        CL_DEVICE_SUB_GROUP_SIZES_INTEL => Info::list(widths),
        CL_DEVICE_MAX_NUM_SUB_GROUPS => (max_group_size() as u32 / u32::from(target.native_width())).into(),
        // That of `size_t` in a kernel, even where addresses are narrower.
        CL_DEVICE_ADDRESS_BITS => 64u32.into(),
        CL_DEVICE_GLOBAL_MEM_SIZE => (4 * max_allocation() as u64).into(),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => (max_allocation() as u64).into(),
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => (64u64 << 20).into(),
        CL_DEVICE_MAX_CONSTANT_ARGS => 8u32.into(),
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => (64usize << 10).into(),
        CL_DEVICE_MAX_PARAMETER_SIZE => 1024usize.into(),
        CL_DEVICE_PRINTF_BUFFER_SIZE => printf::BUFFER_BYTES.into(),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => (8 * ALIGNMENT as u32).into(),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => (ALIGNMENT as u32).into(),
        CL_DEVICE_LOCAL_MEM_TYPE => CL_LOCAL.into(),
        CL_DEVICE_LOCAL_MEM_SIZE => u64::from(target.max_slm_bytes()).into(),
        // The timing model counts lines of 64 bytes, and no misses.
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => CL_READ_WRITE_CACHE.into(),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => 64u32.into(),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => (1u64 << 20).into(),
        _ => return None,
    })
}

fn image_limits(_: Target, name: cl_device_info) -> Option<Info> {
    let most = |ty: ImageType, axis: usize| Info::from(ty.max_size()[axis] as usize);
    Some(match name {
        CL_DEVICE_IMAGE_SUPPORT => true.into(),
        CL_DEVICE_IMAGE2D_MAX_WIDTH => most(ImageType::Image2d, 0),
        CL_DEVICE_IMAGE2D_MAX_HEIGHT => most(ImageType::Image2d, 1),
        CL_DEVICE_IMAGE3D_MAX_WIDTH => most(ImageType::Image3d, 0),
        CL_DEVICE_IMAGE3D_MAX_HEIGHT => most(ImageType::Image3d, 1),
        CL_DEVICE_IMAGE3D_MAX_DEPTH => most(ImageType::Image3d, 2),
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => most(ImageType::Image2dArray, 2),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => max_buffer_texels().into(),
        CL_DEVICE_MAX_READ_IMAGE_ARGS => 128u32.into(),
        CL_DEVICE_MAX_WRITE_IMAGE_ARGS | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => 64u32.into(),
        CL_DEVICE_MAX_SAMPLERS => 16u32.into(),
        // A 2D image cannot be made of a buffer.
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => 0u32.into(),
        _ => return None,
    })
}

/// The most texels of an image that is made of a buffer, in any format.
pub fn max_buffer_texels() -> usize {
    max_allocation() / 16
}

fn arithmetic(target: Target, name: cl_device_info) -> Option<Info> {
    let ieee = CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA;
    // Gen7 flushes the denormals of floats. It is also the one without halves of its own.
    let denormals = if target.has_fp16() { CL_FP_DENORM } else { 0 };
    Some(match name {
        CL_DEVICE_SINGLE_FP_CONFIG => (ieee | denormals | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT).into(),
        CL_DEVICE_HALF_FP_CONFIG => (ieee | CL_FP_DENORM).into(),
        CL_DEVICE_DOUBLE_FP_CONFIG => (if target.has_fp64() { ieee | CL_FP_DENORM } else { 0 }).into(),
        // Each work-item is a lane, so a vector gains no speed.
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => 1u32.into(),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => target.has_fp64().into(),
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES => {
            (CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED).into()
        }
        #[expect(non_upper_case_globals, reason = "OpenCL's spelling")]
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT
        | CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED => Info::list([false; 6]),
        CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT => FLOAT_ATOMICS.into(),
        CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT | CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT => 0u64.into(),
        _ => return None,
    })
}

fn features(_: Target, name: cl_device_info) -> Option<Info> {
    let orders = CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_ORDER_SEQ_CST;
    let scopes = CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP | CL_DEVICE_ATOMIC_SCOPE_DEVICE | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;
    Some(match name {
        CL_DEVICE_EXECUTION_CAPABILITIES => CL_EXEC_KERNEL.into(),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => CL_QUEUE_PROFILING_ENABLE.into(),
        CL_DEVICE_SVM_CAPABILITIES => (if has_svm() { CL_DEVICE_SVM_COARSE_GRAIN_BUFFER } else { 0 }).into(),
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => (orders | scopes).into(),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => (orders | scopes | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM).into(),
        CL_DEVICE_HOST_UNIFIED_MEMORY
        | CL_DEVICE_PREFERRED_INTEROP_USER_SYNC
        | CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT
        | CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT
        | CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => true.into(),
        CL_DEVICE_ERROR_CORRECTION_SUPPORT | CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT | CL_DEVICE_PIPE_SUPPORT => {
            false.into()
        }
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT..=CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_MAX_PIPE_ARGS..=CL_DEVICE_PIPE_MAX_PACKET_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE..=CL_DEVICE_MAX_ON_DEVICE_EVENTS => 0u32.into(),
        CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES | CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => 0u64.into(),
        CL_DEVICE_BUILT_IN_KERNELS => Info::text(""),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => Info::default(),
        _ => return None,
    })
}

fn language(target: Target, name: cl_device_info) -> Option<Info> {
    let device = gen_opencl_c::Device::new(target, Version::V3_0);
    let extensions = platform::EXTENSIONS.into_iter().chain(device.extensions());
    let extension_version = |name| version(if name == "cl_khr_integer_dot_product" { 2 } else { 1 }, 0);
    Some(match name {
        CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => true.into(),
        CL_DEVICE_EXTENSIONS => Info::text(extensions.collect::<Vec<_>>().join(" ")),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => {
            Info::list(extensions.map(|it| Info::named_version(it, extension_version(it))))
        }
        // `-cl-std=CL2.0` is taken too, but that version cannot be announced without pipes and device-side enqueue.
        CL_DEVICE_OPENCL_C_VERSION => Info::text("OpenCL C 1.2 "),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => Info::list(
            [(1, 0), (1, 1), (1, 2), (3, 0)]
                .map(|(major, minor)| Info::named_version("OpenCL C", version(major, minor))),
        ),
        CL_DEVICE_OPENCL_C_FEATURES => Info::list(device.features().map(|it| Info::named_version(it, version(3, 0)))),
        CL_DEVICE_IL_VERSION => {
            Info::text(SPIRV_MINOR_VERSIONS.map(|minor| format!("SPIR-V_1.{minor}")).collect::<Vec<_>>().join(" "))
        }
        CL_DEVICE_ILS_WITH_VERSION => {
            Info::list(SPIRV_MINOR_VERSIONS.map(|it| Info::named_version("SPIR-V", version(1, it))))
        }
        _ => return None,
    })
}
