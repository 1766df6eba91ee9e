//! The `munshi` command.

/// With the system's allocator, a large reconciliation spends much of its time on page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    munshi::internal::main()
}
