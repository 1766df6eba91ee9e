//! The `munshi` command.

fn main() -> std::process::ExitCode {
    munshi::cli::main()
}
