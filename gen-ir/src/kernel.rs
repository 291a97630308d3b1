//! What the host must know of a kernel.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use crate::{ImageType, Space, Type};

/// What makes a function a kernel.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Kernel {
    /// One for each parameter of the function.
    pub params: Vec<Param>,
    /// The only group size with which it may be launched.
    pub group_size: Option<[u32; 3]>,
    /// Whether it is right when the last groups of a launch are smaller than the others, as OpenCL 2 allows.
    pub partial_groups: bool,
    /// The sub-group width that it relies on.
    pub subgroup_width: Option<u32>,
    /// It is a shader that uses sub-groups, so it needs the one width that the device reports to hosts.
    /// [`Kernel::subgroup_width`] comes first.
    pub fixed_subgroup_width: bool,
    /// Whether a product and a sum may be fused into one rounding.
    pub contract: bool,
    /// Whether a result of zero may have either sign.
    pub no_signed_zeros: bool,
    /// Whether identities may be used that hold for finite operands only, such as `x - x = 0`.
    pub finite_math: bool,
    /// Whether `f32` denormals may count as zero, even on a target that can keep them.
    pub flush_denormals: bool,
    /// Its first line, for messages. The text form leaves it out.
    pub source: Option<SourcePosition>,
}

/// A place in the source from which a module was compiled. It prints as `file:line:column`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourcePosition {
    /// The file's name, as the front end gave it.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1, or 0 if it is not known.
    pub column: u32,
}

impl SourcePosition {
    /// A place in `file`.
    pub fn new(file: impl Into<String>, line: u32, column: u32) -> Self {
        Self { file: file.into(), line, column }
    }
}

impl fmt::Display for SourcePosition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self { file, line, column: 0 } => write!(f, "{file}:{line}"),
            Self { file, line, column } => write!(f, "{file}:{line}:{column}"),
        }
    }
}

impl Kernel {
    /// A kernel with these parameters and no demands.
    pub fn new(params: impl IntoIterator<Item = Param>) -> Self {
        Self { params: params.into_iter().collect(), ..Self::default() }
    }
}

/// A parameter of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Param {
    /// A name for people; it may be empty.
    pub name: String,
    /// Its type as the source spells it, such as `float4*`, for people and tools; it may be empty.
    pub type_name: String,
    /// What the host passes.
    pub kind: ParamKind,
    /// The kernel reaches this buffer's memory through no other parameter.
    pub restrict: bool,
    /// The source declares what it points to `const`. This is for tools: a cast may still write through it.
    pub is_const: bool,
    /// The source declares what it points to `volatile`. This is for tools: each access has its own mark.
    pub is_volatile: bool,
    /// The access that the source declares. OpenCL's buffers and values have none.
    pub access: Option<AccessQualifier>,
    /// For a shader's resource, its group and binding.
    pub binding: Option<(u32, u32)>,
    /// For a shader's buffer, the bytes that its type needs if its runtime array is empty. Else 0.
    pub min_size: u32,
    /// It is a shader's buffer whose type ends in an array of no fixed length.
    pub has_runtime_array: bool,
    /// It holds a shader's push constants.
    pub push_constants: bool,
}

/// What the source says that a kernel does with a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum AccessQualifier {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

/// What the host passes for a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParamKind {
    /// An integer or a float.
    Scalar(Type),
    /// A buffer in global or constant memory, or an amount of local memory.
    Pointer(Space),
    /// A vector or a struct. The parameter points to the work-item's private copy.
    Bytes {
        /// In bytes.
        size: u32,
        /// A power of two.
        align: u32,
    },
    /// An image, which needs a [`Param::access`]. The kernel can only pass it on to an [`Intrinsic`](crate::Intrinsic).
    Image(ImageType),
    /// A sampler, likewise.
    Sampler,
}

impl Param {
    /// A parameter of any kind.
    pub fn new(name: impl Into<String>, kind: ParamKind) -> Self {
        Self {
            name: name.into(),
            type_name: String::new(),
            kind,
            restrict: false,
            is_const: false,
            is_volatile: false,
            access: None,
            binding: None,
            min_size: 0,
            has_runtime_array: false,
            push_constants: false,
        }
    }

    /// See [`ParamKind::Scalar`].
    pub fn scalar(name: impl Into<String>, ty: Type) -> Self {
        Self::new(name, ParamKind::Scalar(ty))
    }

    /// See [`ParamKind::Pointer`].
    pub fn pointer(name: impl Into<String>, space: Space) -> Self {
        Self::new(name, ParamKind::Pointer(space))
    }

    /// See [`ParamKind::Image`].
    pub fn image(name: impl Into<String>, ty: ImageType, access: AccessQualifier) -> Self {
        Self { access: Some(access), ..Self::new(name, ParamKind::Image(ty)) }
    }

    /// The type that the function sees.
    pub fn ty(&self) -> Type {
        match self.kind {
            ParamKind::Scalar(ty) => ty,
            ParamKind::Pointer(_) | ParamKind::Bytes { .. } => Type::Ptr,
            ParamKind::Image(_) | ParamKind::Sampler => Type::I32,
        }
    }
}
