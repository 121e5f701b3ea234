//! The `thalweg` command.

fn main() -> std::process::ExitCode {
    thalweg_harness::commands::main()
}
