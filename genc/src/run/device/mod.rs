//! Runs a launch on a GPU, through the OpenCL library that the system has at run time.
//!
//! It is `unsafe`, as OpenCL takes pointers and sizes on trust.
#![allow(unsafe_code)]

mod object;

use std::ptr;

use gen_isa::Target;
use gen_sim::Argument;
use gen_zebin::{Addresses, ArgumentKind, Dispatch, Program};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_GPU, Device};
use opencl3::error_codes::ClError;
use opencl3::kernel::{Kernel, set_kernel_arg};
use opencl3::types::cl_mem;

use self::object::Object;
use super::KernelLaunch;

const INTEL: u32 = 0x8086;

/// Runs `launch` on the first Intel GPU that takes the program, and leaves the results in its arguments. Returns a
/// description of the GPU.
pub(super) fn run(program: &Program, launch: &mut KernelLaunch) -> Result<String, String> {
    let described = program.kernel(&launch.kernel).ok_or_else(|| format!("there is no kernel `{}`", launch.kernel))?;
    let group_size = check(program.target, described, launch)?;
    launch.local = Some(group_size[..launch.global.len()].to_vec());
    let (device, context, built) = load(program, |part| check_part(program, described, launch, part))?;
    let kernel = Kernel::create(&built, &launch.kernel).map_err(failed("creating the kernel"))?;
    let queue = CommandQueue::create_default(&context, 0).map_err(failed("creating a queue"))?;
    let objects = launch.arguments.iter().map(|argument| Object::new(&context, argument));
    let objects = objects.collect::<Result<Vec<_>, _>>()?;
    set_arguments(&kernel, described, &launch.arguments, &objects)?;
    enqueue(&queue, &kernel, launch, group_size)?;
    objects.iter().zip(&mut launch.arguments).try_for_each(|(object, argument)| object.read_back(&queue, argument))?;
    Ok(describe(device))
}

fn failed<E: Into<ClError>>(step: &str) -> impl Fn(E) -> String {
    move |error| format!("OpenCL failed at {step}: {}", error.into())
}

/// Refuses what does not suit the kernel, and returns the group size that the simulator would use too.
fn check(target: Target, kernel: &gen_zebin::Kernel, launch: &KernelLaunch) -> Result<[u32; 3], String> {
    let values = launch.arguments.iter().map(|argument| argument.value(0));
    let dispatch = Dispatch::new(target, kernel, &launch.grid(), &values.collect::<Vec<_>>(), &Addresses::default());
    dispatch.map(|dispatch| dispatch.group_size()).map_err(|error| error.to_string())
}

/// Refuses a launch that is wrong on the GPU at hand. The runtime itself takes any file of the GPU's core family.
fn check_part(
    program: &Program,
    kernel: &gen_zebin::Kernel,
    launch: &KernelLaunch,
    part: Target,
) -> Result<(), String> {
    if !program.target.runs_on(part) {
        let (code, product) = (program.target.full_name(), part.full_name());
        return Err(format!("it is {product}, whose rules code for {code} may break; compile for {part}"));
    }
    check(part, kernel, launch)?;
    kernel.check_for_intel_runtime(part).map_err(|error| error.to_string())
}

/// The part that a device is.
///
/// An unknown part counts as one of `code`'s, since the runtime refuses a file whose notes do not admit it. Only the
/// notes of `skl` admit more than they should.
fn identify(device: Device, code: Target) -> Result<Target, String> {
    let by_name = |_| Target::from_device_name(&device.name().ok()?);
    match device.device_id_intel().map_or_else(by_name, |id| Target::from_pci_id(id.try_into().ok()?)) {
        Some(part) => Ok(part),
        None if code == Target::SKL && code.product().is_none() => {
            Err("its PCI id is not known, and code for skl is wrong on some parts; compile for gen9".into())
        }
        None => Ok(code),
    }
}

fn describe(device: Device) -> String {
    let [name, driver] = [device.name(), device.driver_version()].map(|text| text.unwrap_or_else(|_| "unknown".into()));
    format!("{name}, driver {driver}")
}

fn load(
    program: &Program,
    suits: impl Fn(Target) -> Result<(), String>,
) -> Result<(Device, Context, opencl3::program::Program), String> {
    let zebin = program.to_zebin().map_err(|error| error.to_string())?;
    let platforms = opencl3::platform::get_platforms().unwrap_or_default();
    let gpus = platforms.iter().flat_map(|platform| platform.get_devices(CL_DEVICE_TYPE_GPU).unwrap_or_default());
    let mut refusals = Vec::new();
    for device in gpus.map(Device::new).filter(|device| device.vendor_id().is_ok_and(|vendor| vendor == INTEL)) {
        if let Err(problem) = identify(device, program.target).and_then(&suits) {
            refusals.push(format!("{}: {problem}", describe(device)));
            continue;
        }
        let context = Context::from_device(&device).map_err(failed("creating a context"))?;
        match opencl3::program::Program::create_and_build_from_binary(&context, &[&zebin], "") {
            Ok(built) => return Ok((device, context, built)),
            Err(error) => {
                refusals.push(format!("{} refuses a program for {}: {error}", describe(device), program.target))
            }
        }
    }
    if refusals.is_empty() {
        return Err("OpenCL offers no Intel GPU; on Debian, install intel-opencl-icd and ocl-icd-libopencl1".into());
    }
    Err(refusals.join("\n"))
}

fn set_arguments(
    kernel: &Kernel,
    described: &gen_zebin::Kernel,
    arguments: &[Argument],
    objects: &[Object],
) -> Result<(), String> {
    let position = |index: usize| described.arguments[..index].iter().filter(|argument| !argument.is_hidden()).count();
    for (index, argument) in described.arguments.iter().enumerate() {
        let (size, value) = match (argument.kind, arguments.get(position(index))) {
            (ArgumentKind::BufferLength { buffer }, _) => {
                (4, Some((arguments[position(buffer as usize)].bytes().len() as u32).to_le_bytes().to_vec()))
            }
            (_, Some(Argument::Bytes(bytes))) => (bytes.len(), Some(bytes.clone())),
            (_, Some(&Argument::Local(size))) => (size as usize, None),
            _ => (size_of::<cl_mem>(), objects[position(index)].handle().map(|it| it.to_ne_bytes().to_vec())),
        };
        let pointer = value.as_ref().map_or(ptr::null(), |value| value.as_ptr().cast());
        // SAFETY: `pointer` is null or has `size` bytes, which the runtime copies, and the value is of the argument's
        // kind, as `check` has seen to. The objects outlive the launch.
        unsafe { set_kernel_arg(kernel.get(), index as u32, size, pointer) }
            .map_err(|code| failed("setting an argument")(ClError(code)))?;
    }
    Ok(())
}

fn enqueue(queue: &CommandQueue, kernel: &Kernel, launch: &KernelLaunch, group_size: [u32; 3]) -> Result<(), String> {
    let axes = |given: &[u32]| [0, 1, 2].map(|axis| given.get(axis).map_or(0, |&size| size as usize));
    let (offset, global, local) =
        (axes(launch.offset.as_deref().unwrap_or_default()), axes(&launch.global), axes(&group_size));
    let dimensions = launch.global.len() as u32;
    // SAFETY: the three arrays have three axes, `check` allows no more, and every argument is set.
    unsafe {
        queue.enqueue_nd_range_kernel(kernel.get(), dimensions, offset.as_ptr(), global.as_ptr(), local.as_ptr(), &[])
    }
    .map_err(failed("enqueueing the kernel"))?;
    queue.finish().map_err(failed("running the kernel"))
}
