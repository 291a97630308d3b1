//! The `genc` command.

fn main() -> std::process::ExitCode {
    // A panic in the WGSL front end comes back as an error, which is reported in its place.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if std::thread::current().name() != Some(gen_compiler::wgsl::THREAD_NAME) {
            report(panic);
        }
    }));
    genc::main(std::env::args_os())
}
