//! Modules and their variables.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::sync::atomic::{AtomicBool, Ordering};

use cranelift_entity::PrimaryMap;

use crate::{Function, FunctionId, GlobalId, Line, SourcePosition, Space};

/// Functions and the variables that they share.
#[derive(Debug, Default)]
pub struct Module {
    pub(crate) functions: PrimaryMap<FunctionId, Function>,
    globals: PrimaryMap<GlobalId, Global>,
    lines: Vec<SourcePosition>,
    /// Whether it has passed the verifier since it last changed. Each stage asks, and only the first one pays.
    pub(crate) is_verified: AtomicBool,
}

impl Clone for Module {
    fn clone(&self) -> Self {
        let is_verified = self.is_verified.load(Ordering::Relaxed).into();
        Self {
            functions: self.functions.clone(),
            globals: self.globals.clone(),
            lines: self.lines.clone(),
            is_verified,
        }
    }
}

impl Module {
    /// An empty module.
    pub fn new() -> Self {
        Self::default()
    }

    /// Every change goes through here.
    fn edit(&mut self) -> &mut Self {
        *self.is_verified.get_mut() = false;
        self
    }

    /// Adds a function.
    pub fn add_function(&mut self, function: Function) -> FunctionId {
        self.edit().functions.push(function)
    }

    /// Reserves an id, so that calls can name a function before [`Module::define_function`] supplies it.
    pub fn declare_function(&mut self) -> FunctionId {
        let name = format!("{}", self.functions.next_key());
        let mut function = Function { name, is_declaration: true, ..Function::empty() };
        function.add_block();
        self.add_function(function)
    }

    /// Supplies or replaces a function. Gives it back if the module has no such id.
    pub fn define_function(&mut self, id: FunctionId, function: Function) -> Option<Function> {
        let Some(place) = self.edit().functions.get_mut(id) else { return Some(function) };
        *place = function;
        None
    }

    /// Gives a place in the source a number that instructions can carry, unless 65,535 have one already.
    pub fn add_line(&mut self, position: SourcePosition) -> Option<Line> {
        let line = Line::from_number(self.lines.len() as u32 + 1)?;
        self.lines.push(position);
        Some(line)
    }

    /// The place that a line of this module stands for.
    pub fn position(&self, line: Line) -> Option<&SourcePosition> {
        self.lines.get(line.number() as usize - 1)
    }

    /// Adds a variable.
    pub fn add_global(&mut self, global: Global) -> GlobalId {
        self.edit().globals.push(global)
    }

    /// A function by its id.
    pub fn function(&self, id: FunctionId) -> Option<&Function> {
        self.functions.get(id)
    }

    /// A variable by its id.
    pub fn global(&self, id: GlobalId) -> Option<&Global> {
        self.globals.get(id)
    }

    /// A variable by its id, to complete it.
    pub fn global_mut(&mut self, id: GlobalId) -> Option<&mut Global> {
        self.edit().globals.get_mut(id)
    }

    /// All functions, kernels included.
    pub fn functions(&self) -> impl ExactSizeIterator<Item = (FunctionId, &Function)> {
        self.functions.iter()
    }

    /// The functions that the host can launch.
    pub fn kernels(&self) -> impl Iterator<Item = (FunctionId, &Function)> {
        self.functions().filter(|(_, function)| function.kernel.is_some())
    }

    /// All variables.
    pub fn globals(&self) -> impl ExactSizeIterator<Item = (GlobalId, &Global)> {
        self.globals.iter()
    }
}

/// A variable of a module.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Global {
    /// A name for people; it may be empty.
    pub name: String,
    /// [`Space::Constant`], [`Space::Global`], or [`Space::Local`] for one copy a group.
    pub space: Space,
    /// In bytes.
    pub size: u32,
    /// A power of two.
    pub align: u32,
    /// The first bytes; the rest are zero. Local memory has none, and starts with unspecified content.
    pub data: Vec<u8>,
    /// Offsets of 64-bit words to which the address of a variable is added.
    pub pointers: Vec<(u32, GlobalId)>,
}

impl Global {
    /// A variable with no data.
    pub fn new(name: impl Into<String>, space: Space, size: u32, align: u32) -> Self {
        Self { name: name.into(), space, size, align, data: Vec::new(), pointers: Vec::new() }
    }

    /// A table in constant memory.
    pub fn constant(name: impl Into<String>, align: u32, data: Vec<u8>) -> Self {
        let size = u32::try_from(data.len()).unwrap_or(u32::MAX);
        Self { data, ..Self::new(name, Space::Constant, size, align) }
    }
}
