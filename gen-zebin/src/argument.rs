//! What the host passes to a kernel.

use alloc::format;
use alloc::string::String;

use crate::ImageType;

/// A kernel's parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Argument {
    /// Its name in the source, or empty.
    pub name: String,
    /// Its type in OpenCL C, such as `float4*`, or empty. This serves tools; a dispatch does not need it.
    pub type_name: String,
    /// What the source declares of it. This too serves tools.
    pub qualifiers: Qualifiers,
    /// What the host passes.
    pub kind: ArgumentKind,
    /// For a shader, the resource that became this argument.
    pub binding: Option<Binding>,
    /// For a shader's buffer, the bytes that its type needs if its runtime array is empty. Else 0.
    pub min_size: u32,
}

impl Argument {
    /// An argument with no type name, qualifiers or binding.
    pub fn new(name: impl Into<String>, kind: ArgumentKind) -> Self {
        let qualifiers = Qualifiers::default();
        Self { name: name.into(), type_name: String::new(), qualifiers, kind, binding: None, min_size: 0 }
    }

    /// Whether [`Dispatch`](crate::Dispatch) works the value out itself, so that its caller gives none.
    pub fn is_hidden(&self) -> bool {
        matches!(self.kind, ArgumentKind::BufferLength { .. })
    }

    pub(crate) fn surface(&self) -> Option<u8> {
        match self.kind {
            ArgumentKind::Buffer { surface, .. } | ArgumentKind::Image { surface, .. } => surface,
            _ => None,
        }
    }

    /// Its name and binding for a message, such as `` `data` at @group(0) @binding(1) ``. It may be empty.
    pub(crate) fn label(&self) -> String {
        let name = if self.name.is_empty() { String::new() } else { format!("`{}`", self.name) };
        let (joint, place) = match self.binding {
            Some(Binding::Resource { group, binding }) => (" at ", format!("@group({group}) @binding({binding})")),
            Some(Binding::PushConstants) => (", ", "the push constants".into()),
            None => return name,
        };
        if name.is_empty() { place } else { name + joint + &place }
    }
}

/// What the source declares of an [`Argument`], as `clGetKernelArgInfo` reports it. What the code does to a buffer is
/// its [`Access`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Qualifiers {
    /// It points to `const`.
    pub is_const: bool,
    /// It is `restrict`.
    pub is_restrict: bool,
    /// It points to `volatile`.
    pub is_volatile: bool,
    /// The access that a shader or an image declares. OpenCL's buffers and values have none.
    pub access: Option<AccessQualifier>,
}

impl Qualifiers {
    /// The type qualifiers as OpenCL C spells them.
    pub fn keywords(self) -> impl Iterator<Item = &'static str> {
        let all = [("const", self.is_const), ("restrict", self.is_restrict), ("volatile", self.is_volatile)];
        all.into_iter().filter_map(|(keyword, is_set)| is_set.then_some(keyword))
    }
}

/// What the source says that a kernel does with a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum AccessQualifier {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

impl AccessQualifier {
    /// As OpenCL C spells it, such as `read_only`.
    pub const fn keyword(self) -> &'static str {
        match self {
            Self::ReadOnly => "read_only",
            Self::WriteOnly => "write_only",
            Self::ReadWrite => "read_write",
        }
    }
}

/// What the host passes for an [`Argument`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ArgumentKind {
    /// A pointer to global or constant memory.
    Buffer {
        /// What the kernel may do to it.
        access: Access,
        /// The binding-table index at which the code expects it as a raw surface, if it does.
        surface: Option<u8>,
    },
    /// A pointer to local memory, of which the host gives only the size.
    Local {
        /// The alignment that it needs, in bytes.
        align: u32,
    },
    /// A scalar, vector or struct, passed by copy.
    Value {
        /// Its size in bytes.
        size: u32,
    },
    /// An image.
    Image {
        /// The type that it must have.
        ty: ImageType,
        /// What the kernel may do to it.
        access: AccessQualifier,
        /// The binding-table index at which the code expects it, if it does.
        surface: Option<u8>,
    },
    /// A sampler.
    Sampler {
        /// Its place in the sampler table, if the code needs one.
        index: Option<u8>,
    },
    /// A hidden argument: the size in bytes of another, as a 32-bit value. Through OpenCL the host sets it like any
    /// `uint`.
    BufferLength {
        /// The index of the buffer argument.
        buffer: u32,
    },
}

impl ArgumentKind {
    /// Whether it is a buffer or an image that the kernel's source may write, whatever the code does.
    pub fn is_writable(self) -> bool {
        match self {
            Self::Buffer { access, .. } => access != Access::Constant,
            Self::Image { access, .. } => access != AccessQualifier::ReadOnly,
            _ => false,
        }
    }
}

/// What a kernel may do to a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Access {
    /// Global memory that it may write.
    ReadWrite,
    /// Global memory that it only reads.
    ReadOnly,
    /// Constant memory, or a uniform buffer.
    Constant,
}

/// Where a shader declares a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Binding {
    /// A resource in a bind group (a descriptor set).
    Resource {
        /// The bind group.
        group: u32,
        /// The binding in it.
        binding: u32,
    },
    /// The push constants.
    PushConstants,
}
