//! The `genc` command.

/// Compiling makes many small, short-lived allocations, which this serves faster than the system's allocator.
#[global_allocator]
static ALLOCATOR: rusty_alloc_api::RustyAlloc = rusty_alloc_api::RustyAlloc;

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
