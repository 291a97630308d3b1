pub fn compile(module: &gen_ir::Module, s: &crate::Settings) -> Result<gen_zebin::Program, String> {
    let e = crate::check::interpret(module, s, 16)?;
    if let Some(p) = (crate::Case{settings:*s, module: module.clone()}).faulty_pass(16,&e) { return Err(format!("pass {p}")) }
    Err("1".into())
}
