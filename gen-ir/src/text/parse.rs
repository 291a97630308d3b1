//! Text to a module: variables and the heads of functions.

use alloc::format;
use alloc::vec::Vec;

use cranelift_entity::PrimaryMap;

use super::VERSION;
use super::body::Body;
use super::cursor::{Cursor, Result};
use super::items::{Item, Items, items};
use super::lex::{Lexeme, Token};
use super::names::Spelled;
use crate::rules::{self, Place};
use crate::{
    AccessQualifier, Function, FunctionId, Global, GlobalId, ImageType, Kernel, Module, Param, ParamKind, Space,
};

pub(super) fn module(source: &str) -> Result<Module> {
    let mut cursor = Cursor::new(source);
    version(&mut cursor)?;
    let items = items(&cursor)?;
    let mut module = Module::new();
    let (mut variables, mut functions) = (PrimaryMap::<GlobalId, _>::new(), PrimaryMap::<FunctionId, _>::new());
    while cursor.peek().token != Token::End {
        let start = cursor.peek();
        if cursor.eat("variable") {
            module.add_global(variable(&mut cursor, &items)?);
            variables.push(start);
        } else if cursor.eat("function") || cursor.eat("kernel") {
            let (function, params) = head(&mut cursor, start.text == "kernel")?;
            let (function, places) = Body::parse(&mut cursor, &items, function, &params)?;
            module.add_function(function);
            functions.push((start, places));
        } else {
            return Err(cursor.expected("`kernel`, `function` or `variable`"));
        }
    }
    rules::module(&module, &mut rules::Memory::default()).map_err(|fault| {
        let at = match fault.place {
            Place::Variable(id, _) => variables[id],
            Place::Function(id, _, part) => functions[id].1.find(part).unwrap_or(functions[id].0),
        };
        cursor.error(at, fault.message)
    })?;
    Ok(module)
}

fn version(cursor: &mut Cursor<'_>) -> Result<()> {
    if !cursor.eat("version") {
        return Err(cursor.expected(&format!("`version {VERSION}`")));
    }
    let at = cursor.peek();
    match cursor.number()? {
        VERSION => cursor.end_line(),
        other => Err(cursor.error(at, format!("this is version {other} of the text form; only {VERSION} is known"))),
    }
}

fn variable(cursor: &mut Cursor<'_>, items: &Items<'_>) -> Result<Global> {
    let (_, name) = cursor.label_and_name()?;
    cursor.expect(":")?;
    let space = cursor.spelled("a space")?;
    let (size, align) = cursor.layout()?;
    let mut global = Global::new(name, space, size, align);
    loop {
        cursor.end_line()?;
        if cursor.eat("data") {
            global.data.extend(cursor.bytes()?);
        } else if cursor.eat("pointer") {
            let offset = cursor.number()?;
            let Some(&Item::Variable(to)) = items.get(cursor.peek().text) else {
                return Err(cursor.expected("a variable"));
            };
            cursor.advance();
            global.pointers.push((offset, to));
        } else {
            return Ok(global);
        }
    }
}

/// A function with no blocks yet, and the labels of its parameters.
fn head<'t>(cursor: &mut Cursor<'t>, is_kernel: bool) -> Result<(Function, Vec<Lexeme<'t>>)> {
    let (_, name) = cursor.label_and_name()?;
    let (mut function, mut kernel) = (Function { name, ..Function::empty() }, is_kernel.then(Kernel::default));
    let mut labels = Vec::new();
    cursor.parenthesised(|cursor| {
        let (label, name) = cursor.label_and_name()?;
        labels.push(label);
        cursor.expect(":")?;
        match &mut kernel {
            Some(kernel) => {
                let param = kernel_param(cursor, name)?;
                function.params.push(param.ty());
                kernel.params.push(param);
            }
            None => function.params.push(cursor.ty()?),
        }
        Ok(())
    })?;
    if let Some(mut kernel) = kernel {
        kernel_demands(cursor, &mut kernel)?;
        function.kernel = Some(kernel.into());
    } else if cursor.eat("->") {
        cursor.separated(|cursor| cursor.ty().map(|ty| function.results.push(ty)))?;
    }
    Ok((function, labels))
}

fn kernel_param(cursor: &mut Cursor<'_>, name: alloc::string::String) -> Result<Param> {
    let kind = if cursor.peek().text == "size" {
        cursor.layout().map(|(size, align)| ParamKind::Bytes { size, align })?
    } else if Space::read(cursor.peek().text).is_some() {
        ParamKind::Pointer(cursor.spelled("a space")?)
    } else if ImageType::read(cursor.peek().text).is_some() {
        ParamKind::Image(cursor.spelled("an image")?)
    } else if cursor.eat("sampler") {
        ParamKind::Sampler
    } else {
        ParamKind::Scalar(cursor.ty().map_err(|_| cursor.expected("a type, a space or `size`"))?)
    };
    let mut param = Param::new(name, kind);
    loop {
        match cursor.peek().text {
            "type" => param.type_name = cursor.skip().string()?,
            "binding" => param.binding = Some((cursor.skip().number()?, cursor.number()?)),
            "min_size" => param.min_size = cursor.skip().number()?,
            mark => {
                match mark {
                    "const" => param.is_const = true,
                    "restrict" => param.restrict = true,
                    "volatile" => param.is_volatile = true,
                    "read_only" => param.access = Some(AccessQualifier::ReadOnly),
                    "write_only" => param.access = Some(AccessQualifier::WriteOnly),
                    "read_write" => param.access = Some(AccessQualifier::ReadWrite),
                    "runtime_array" => param.has_runtime_array = true,
                    "push_constants" => param.push_constants = true,
                    _ => return Ok(param),
                }
                cursor.advance();
            }
        }
    }
}

fn kernel_demands(cursor: &mut Cursor<'_>, kernel: &mut Kernel) -> Result<()> {
    loop {
        match cursor.peek().text {
            "group_size" => kernel.group_size = Some([cursor.skip().number()?, cursor.number()?, cursor.number()?]),
            "subgroup_width" => kernel.subgroup_width = Some(cursor.skip().number()?),
            mark => {
                match mark {
                    "partial_groups" => kernel.partial_groups = true,
                    "fixed_subgroup_width" => kernel.fixed_subgroup_width = true,
                    "contract" => kernel.contract = true,
                    "no_signed_zeros" => kernel.no_signed_zeros = true,
                    "finite_math" => kernel.finite_math = true,
                    "flush_denormals" => kernel.flush_denormals = true,
                    _ => return Ok(()),
                }
                cursor.advance();
            }
        }
    }
}
