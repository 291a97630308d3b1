//! The SPIR-V of a kernel that applies one function: `out[i] = f(x[i], y[i])`.

use gen_compiler::ir::Type;
use spirv::{AddressingModel, BuiltIn, Capability, Decoration, ExecutionModel, MemoryModel, Op, StorageClass};

use crate::catalogue::{Function, Kind};

pub const NAME: &str = "sweep";

const ID_BOUND: u32 = 64;
/// Ids that are named before they are defined.
const ENTRY: u32 = 1;
const GLOBAL_ID: u32 = 2;

struct Writer {
    words: Vec<u32>,
    last_id: u32,
}

impl Writer {
    fn put(&mut self, op: Op, operands: &[u32]) {
        self.words.push((operands.len() as u32 + 1) << 16 | op as u32);
        self.words.extend(operands);
    }

    /// An instruction with a new id, which follows its type if it has one.
    fn define(&mut self, op: Op, ty: Option<u32>, operands: &[u32]) -> u32 {
        self.last_id += 1;
        self.put(op, &[ty.as_slice(), &[self.last_id], operands].concat());
        self.last_id
    }

    fn pointer(&mut self, class: StorageClass, pointee: u32) -> u32 {
        self.define(Op::TypePointer, None, &[class as u32, pointee])
    }
}

fn string(text: &str) -> Vec<u32> {
    let padded = format!("{text}\0\0\0\0");
    padded.as_bytes().as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

pub fn spirv(function: &Function, ty: Type) -> Vec<u8> {
    let mut w = Writer { words: vec![spirv::MAGIC_NUMBER, 0x0001_0000, 0, ID_BOUND, 0], last_id: GLOBAL_ID };
    for capability in
        [Capability::Addresses, Capability::Kernel, Capability::Int64, Capability::Float16, Capability::Float64]
    {
        w.put(Op::Capability, &[capability as u32]);
    }
    let library = w.define(Op::ExtInstImport, None, &string("OpenCL.std"));
    w.put(Op::MemoryModel, &[AddressingModel::Physical64 as u32, MemoryModel::OpenCL as u32]);
    w.put(Op::EntryPoint, &[&[ExecutionModel::Kernel as u32, ENTRY], &string(NAME)[..], &[GLOBAL_ID]].concat());
    w.put(Op::Decorate, &[GLOBAL_ID, Decoration::BuiltIn as u32, BuiltIn::GlobalInvocationId as u32]);

    let void = w.define(Op::TypeVoid, None, &[]);
    let [int, long] = [32, 64].map(|bits| w.define(Op::TypeInt, None, &[bits, 0]));
    let float = w.define(Op::TypeFloat, None, &[ty.bits()]);
    let of = |kind| if kind == Kind::Int { int } else { float };
    let ids = w.define(Op::TypeVector, None, &[long, 3]);
    let input = w.pointer(StorageClass::Input, ids);
    w.put(Op::Variable, &[input, GLOBAL_ID, StorageClass::Input as u32]);
    let elements = [function.measured(), Kind::Float, function.second_operand.unwrap_or(Kind::Float)].map(of);
    let pointers = elements.map(|element| w.pointer(StorageClass::CrossWorkgroup, element));
    let private = function.stored.map(|kind| w.pointer(StorageClass::Function, of(kind)));
    let signature = w.define(Op::TypeFunction, None, &[&[void], &pointers[..]].concat());

    w.put(Op::Function, &[void, ENTRY, 0, signature]);
    let buffers = pointers.map(|pointer| w.define(Op::FunctionParameter, Some(pointer), &[]));
    w.define(Op::Label, None, &[]);
    let variable = private.map(|pointer| w.define(Op::Variable, Some(pointer), &[StorageClass::Function as u32]));
    let all_ids = w.define(Op::Load, Some(ids), &[GLOBAL_ID]);
    let index = w.define(Op::CompositeExtract, Some(long), &[all_ids, 0]);
    let places = [0, 1, 2].map(|n| w.define(Op::InBoundsPtrAccessChain, Some(pointers[n]), &[buffers[n], index]));
    let count = 1 + usize::from(function.second_operand.is_some());
    let operands: Vec<_> = (1..=count).map(|n| w.define(Op::Load, Some(elements[n]), &[places[n]])).collect();
    let mut result = match function.op {
        Some(op) => {
            let operands = [&[library, op as u32], &operands[..], variable.as_slice()].concat();
            w.define(Op::ExtInst, Some(of(function.result)), &operands)
        }
        None => w.define(Op::FDiv, Some(float), &operands),
    };
    if function.measures_stored {
        result = w.define(Op::Load, Some(elements[0]), variable.as_slice());
    }
    w.put(Op::Store, &[places[0], result]);
    w.put(Op::Return, &[]);
    w.put(Op::FunctionEnd, &[]);
    w.words.into_iter().flat_map(u32::to_le_bytes).collect()
}
