//! Laying out launches.

use super::*;

const VALUES: [Value<'_>; 6] = [
    Value::Buffer { address: 0x1000, size: 10 },
    Value::Buffer { address: 0x2000, size: 4 },
    Value::Bytes(&[1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 0, 0]),
    Value::Local(5),
    Value::Local(32),
    Value::Bytes(&[0; 2]),
];

fn dispatch(target: Target, grid: Grid, values: &[Value<'_>]) -> Result<Dispatch, Error> {
    let mut addresses = Addresses::default();
    addresses.private = 0x3000;
    Dispatch::new(target, &sample(target).kernels[0], &grid, values, &addresses)
}

#[test]
fn every_target_that_delivers_the_payload_gives_a_thread_the_same_registers() {
    for &target in Target::ALL.iter().filter(|target| !target.loads_own_payload()) {
        let dispatch = dispatch(target, Grid::new(&[10, 8]).local(&[5, 4]).offset(&[7]), &VALUES).unwrap();
        assert_eq!([0, 1, 2].map(|thread| dispatch.execution_mask(thread)), [0xffff, 0xf, 0]);
        let registers = dispatch.registers(1).unwrap();
        assert_eq!((&registers[..8], &registers[32..34]), (&[1, 0, 2, 0, 3, 0, 4, 0][..], &[3, 0][..]));
        let dwords: Vec<u32> = registers[96..].as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect();
        assert_eq!(dwords, [0x2000, 0, 9, 0, 16, 10, 0x3000, 0, 2, 2, 1, 2, 7, 0, 0, 0]);
        assert_eq!((dispatch.local_bytes(), dispatch.surfaces()[0].size, dispatch.registers(2)), (112, 12, None));
    }
}

#[test]
fn a_kernel_that_loads_its_payload_starts_where_the_hardware_has_made_what_it_can() {
    let mut kernel = Kernel::new("k", 16);
    kernel.code = vec![0; 256].into();
    kernel.entry_with_local_ids = 64;
    let argument = kernel.add_argument(Argument::new("bytes", ArgumentKind::Value { size: 40 }));
    kernel.add_field(Content::Value { argument, start: 0 }, 40);
    let bytes = Vec::from_iter(0..40);
    let launch = |target, size: [u32; 2]| {
        let grid = Grid::new(&size).local(&size);
        Dispatch::new(target, &kernel, &grid, &[Value::Bytes(&bytes)], &Addresses::default()).unwrap()
    };
    for target in [Target::DG2, Target::BMG] {
        let (counted, loaded) = (launch(target, [4, 4]), launch(target, [5, 3]));
        assert_eq!((counted.entry(), counted.generated_axes(), counted.payload().len()), (64, 3, 32));
        assert_eq!((counted.inline_data(), &counted.payload()[..8]), bytes.split_at(32));
        assert_eq!(
            (loaded.entry(), loaded.generated_axes(), loaded.registers(0).unwrap()),
            (0, 0, bytes[..32].to_vec())
        );
        assert_eq!(loaded.payload()[32..44], [0, 0, 1, 0, 2, 0, 3, 0, 4, 0, 0, 0]);
    }
}

#[test]
fn gen7_gets_a_copy_of_the_arguments_for_each_thread() {
    let lengths = |target| {
        let dispatch = dispatch(target, Grid::new(&[32]), &VALUES).unwrap();
        let payload = dispatch.payload().len() as u32 / 32;
        [dispatch.cross_thread_read_length(), dispatch.per_thread_read_length(), payload, dispatch.scratch_bytes()]
    };
    assert_eq!(
        [Target::IVB, Target::HSW, Target::BDW].map(lengths),
        [[0, 5, 10, 3072], [0, 5, 10, 4096], [2, 3, 8, 4096]]
    );
}

#[test]
fn a_chosen_group_divides_the_launch() {
    let size = |global| dispatch(Target::SKL, Grid::new(global), &VALUES).unwrap().group_size();
    assert_eq!([size(&[1000]), size(&[257]), size(&[6, 100, 3])], [[250, 1, 1], [1, 1, 1], [6, 25, 1]]);
}

#[test]
fn what_does_not_suit_is_named() {
    let refusal = |grid, values: &[Value<'_>]| dispatch(Target::SKL, grid, values).unwrap_err().to_string();
    let with = |index: usize, value| {
        let mut values = VALUES;
        values[index] = value;
        refusal(Grid::new(&[1]), &values)
    };
    assert!(refusal(Grid::new(&[]), &VALUES).contains("one to three"));
    assert!(refusal(Grid::new(&[0]), &VALUES).contains("empty"));
    assert!(refusal(Grid::new(&[10]).local(&[0]), &VALUES).contains("does not divide"));
    assert!(refusal(Grid::new(&[2]).offset(&[u32::MAX]), &VALUES).contains("32 bits"));
    assert!(refusal(Grid::new(&[2048]).local(&[2048]), &VALUES).contains("at most 672"));
    assert!(refusal(Grid::new(&[1]), &VALUES[1..]).contains("6 arguments, not 5: `a0` at @group(1) @binding(2); `a1`"));
    assert!(with(0, Value::Local(4)).contains("argument 0 (`a0` at @group(1) @binding(2)) must be a buffer"));
    assert!(with(2, Value::Bytes(&[0])).contains("12 bytes, not 1"));
    assert!(with(3, Value::Local(1 << 16)).contains("local memory"));
}

/// The launch of [`VALUES`] with another value for one argument.
fn with_value(target: Target, index: usize, value: Value<'static>) -> Result<Dispatch, String> {
    let mut values = VALUES;
    values[index] = value;
    dispatch(target, Grid::new(&[1]), &values).map_err(|error| error.to_string())
}

#[test]
fn a_buffer_that_the_code_would_get_wrong_is_refused() {
    let refusal =
        |target, index, address, size| with_value(target, index, Value::Buffer { address, size }).unwrap_err();
    assert!(refusal(Target::SKL, 0, 0x1002, 8).contains("unaligned"));
    assert!(refusal(Target::SKL, 0, 0x1000, 5 << 30).contains("over 4 GiB"));
    assert!(refusal(Target::SKL, 1, 0x1000, 3).ends_with("has 3 bytes, and its type needs 4"));
    assert!(refusal(Target::IVB, 1, 1 << 31, 4).contains("out of the GPU's reach"));
    assert!(with_value(Target::SKL, 1, Value::Buffer { address: 0x1000, size: 5 << 30 }).is_ok());
}

#[test]
fn a_surface_starts_before_the_pointer_where_the_code_takes_an_offset() {
    let pointer = |offset| Value::Pointer { address: 0x1000, size: 64, offset };
    let surface = with_value(Target::SKL, 0, pointer(8)).unwrap().surfaces()[0];
    assert_eq!((surface.address, surface.size), (0x1008, 56));
    assert!(with_value(Target::SKL, 0, pointer(6)).unwrap_err().contains("a multiple of 4"));
    assert!(with_value(Target::SKL, 0, pointer(68)).unwrap_err().contains("68 bytes into a buffer of 64"));

    let mut kernel = Kernel::new("k", 8);
    kernel.add_argument(Argument::new("p", ArgumentKind::Buffer { access: Access::ReadOnly, surface: Some(0) }));
    kernel.add_field(Content::SurfaceOffset(0), 4);
    kernel.add_field(Content::Address(0), 8);
    let dispatch = Dispatch::new(Target::SKL, &kernel, &Grid::new(&[1]), &[pointer(6)], &Addresses::default()).unwrap();
    assert_eq!((dispatch.surfaces()[0].address, dispatch.surfaces()[0].size), (0x1000, 64));
    assert_eq!(dispatch.payload()[..10], [6, 0, 0, 0, 0, 0, 0, 0, 6, 0x10]);
}

#[test]
fn gen7_gets_a_surface_over_its_address_space() {
    let last = *dispatch(Target::IVB, Grid::new(&[1]), &VALUES).unwrap().surfaces().last().unwrap();
    assert_eq!((last.index, last.address, last.size), (1, 0, 1 << 31));
}

#[test]
fn a_page_of_program_data_must_not_cross_4_gib_where_lanes_share_the_high_dword() {
    let launches = |target: Target, constants| {
        let mut addresses = Addresses::default();
        addresses.constants = constants;
        Dispatch::new(target, &Kernel::new("k", 8), &Grid::new(&[1]), &[], &addresses).is_ok()
    };
    assert!(!launches(Target::TGL, 0xffff_ff00));
    assert!(launches(Target::TGL, 0xffff_f000) && launches(Target::TGL, 0x1040) && launches(Target::SKL, 0xffff_ff00));
}

#[test]
fn the_runtime_takes_smaller_groups_than_the_hardware() {
    let launches = |target, items| {
        let mut kernel = Kernel::new("k", 32);
        kernel.required_group_size = Some([items, 2, 1]);
        kernel.check_for_intel_runtime(target).is_ok()
    };
    assert!(launches(Target::SKL, 128) && launches(Target::TGL, 256) && launches(Target::HSW, 512));
    assert!(!launches(Target::SKL, 129) && !launches(Target::TGL, 257));
}
