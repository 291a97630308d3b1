//! The `genc` command.

fn main() -> std::process::ExitCode {
    genc::main(std::env::args_os())
}
