//! Messages to memory.

use super::*;

const OFFSETS: &str = "shl (8|M0) r12.0<1>:ud r1.0<8;8,1>:uw 2:uw";

#[test]
fn a_surface_reads_zero_past_its_end_and_drops_writes() {
    let body = format!(
        "{OFFSETS}
         add (8|M0) r12.0<1>:ud r12.0<8;8,1>:ud 8:ud
         send (8|M0) r11 r12 0xC 0x02106E00
         {STORE}"
    );
    assert_eq!(run(Target::SKL, &body, 8, &[1, 2, 3, 4]), Ok(vec![3, 4, 0, 0]));
}

#[test]
fn each_lane_reads_its_own_channels_in_full_and_partial_threads() {
    // Work-item `i` reads from dword `32 + 5 * i`. The shorter buffer ends among the lanes of the second thread.
    for (descriptor, channels) in [("0x02206C00", 2), ("0x02306800", 3), ("0x02406000", 4)] {
        for (channel, length) in (0..channels).flat_map(|channel| [(channel, 200), (channel, 92)]) {
            let body = format!(
                "mul (8|M0) r12.0<1>:ud r1.0<8;8,1>:uw 20:uw
                 add (8|M0) r12.0<1>:ud r12.0<8;8,1>:ud 128:ud
                 send (8|M0) r20 r12 0xC {descriptor}
                 mov (8|M0) r11.0<1>:ud r{}.0<8;8,1>:ud
                 {STORE}",
                20 + channel
            );
            let read = (0..28).map(|item| 32 + 5 * item + channel).map(|at| if at < length { at } else { 0 });
            let data = run(Target::SKL, &body, 28, &Vec::from_iter(0..length)).unwrap();
            assert_eq!(data[..28], Vec::from_iter(read), "channel {channel} of {channels}, {length} dwords");
        }
    }
}

#[test]
fn a_stateless_access_must_hit_a_buffer() {
    let body = format!(
        "{OFFSETS}
         mov (8|M0) r14.0<1>:uq r12.0<8;8,1>:ud
         add (8|M0) r14.0<1>:uq r14.0<4;4,1>:uq r4.0<0;1,0>:uq
         send (8|M0) r11 r14 0xC 0x041401FF"
    );
    assert!(run(Target::SKL, &body, 8, &[0; 8]).is_ok());
    assert!(
        matches!(cause(run(Target::SKL, &body, 8, &[0; 7])), Cause::Access(text) if text.contains("offset 28 from argument 0"))
    );
}

#[test]
fn an_untyped_address_must_be_aligned_and_its_surface_bound() {
    let read = |offset, descriptor| {
        run(
            Target::SKL,
            &format!("mov (8|M0) r12.0<1>:ud {offset}:ud\nsend (8|M0) r11 r12 0xC {descriptor}"),
            8,
            &[0; 2],
        )
    };
    assert!(matches!(cause(read(2, "0x02106E00")), Cause::Access(text) if text.contains("multiple of 4")));
    assert!(matches!(cause(read(0, "0x02106E01")), Cause::Access(text) if text.contains("index 1")));
}

#[test]
fn local_memory_scratch_and_the_rest_of_a_byte_slot_start_undefined() {
    let as_address =
        |load: &str| run(Target::SKL, &format!("{OFFSETS}\n{load}\nsend (8|M0) r13 r11 0xA 0x02110000"), 8, &[0; 8]);
    let byte = "send (8|M0) r11 r12 0xA 0x02110000";
    for load in ["send (8|M0) r11 r12 0xC 0x02106EFE", "(W) send (8|M0) r11 r0 0xA 0x021C0000", byte] {
        assert!(matches!(cause(as_address(load)), Cause::Undefined(_)), "{load}");
    }
    assert!(as_address(&format!("{byte}\nand (8|M0) r11.0<1>:ud r11.0<8;8,1>:ud 0xff:ud")).is_ok());
}

#[test]
fn scratch_keeps_what_was_spilled_within_its_size() {
    let spill = |offset: u32| {
        let body = format!(
            "(W) mov (8|M0) r20.0<1>:ud r0.0<8;8,1>:ud
             mov (8|M0) r21.0<1>:ud r1.0<8;8,1>:uw
             (W) send (8|M0) null r20 0xA {:#x}
             (W) send (8|M0) r11 r0 0xA {:#x}
             {STORE}",
            0x040e_0000 + offset,
            0x021c_0000 + offset
        );
        run(Target::SKL, &body, 3, &[9; 3])
    };
    assert_eq!(spill(31), Ok(vec![0, 1, 2]));
    assert!(matches!(cause(spill(32)), Cause::Access(_)));
}

#[test]
fn haswell_code_must_select_its_local_memory() {
    let write = format!("{OFFSETS}\nmov (8|M0) r13.0<1>:ud 1:ud\nsend (8|M0) null r12 0xC 0x04026EFE");
    assert!(matches!(cause(run(Target::HSW, &write, 8, &[0])), Cause::Access(text) if text.contains("sr0.1")));
    assert!(
        run(Target::HSW, &format!("(W) shr (1|M0) sr0.1<1>:ud r0.0<0;1,0>:ud 16:ud {{Switch}}\n{write}"), 8, &[0])
            .is_ok()
    );
}

#[test]
fn the_lanes_of_an_atomic_take_turns() {
    let body = format!("mov (8|M0) r12.0<1>:ud 16:ud\nsend (8|M0) r11 r12 0xC 0x0210B500\n{STORE}");
    assert_eq!(run(Target::SKL, &body, 4, &[0, 0, 0, 0, 10]), Ok(vec![10, 11, 12, 13, 14]));
}

#[test]
fn a_surface_covers_the_allocation_around_a_pointer_only_for_a_kernel_that_takes_the_offset() {
    // Stores 7 just before the pointer, whose offset is in r4.2 if the kernel asks for it.
    let first_dword = |takes_offset: bool| {
        let offset = if takes_offset { "r4.2<0;1,0>:d" } else { "r10:d" };
        let body = format!(
            "mov (8) r10:d 0:d; add (8) r10:d {offset} -4:d; mov (8) r11:d 7:d; send (8) null r10 0xC 0x04026E00"
        );
        let mut program = program(Target::SKL, &body);
        if takes_offset {
            program.kernels[0].add_field(Content::SurfaceOffset(0), 4);
        }
        let mut arguments = [Argument::Pointer { bytes: vec![0; 8], offset: 4 }];
        strict(Target::SKL).run(&program, "k", &Grid::new(&[1]), &mut arguments).unwrap();
        arguments[0].bytes()[0]
    };
    assert_eq!([true, false].map(first_dword), [7, 0]);
}
