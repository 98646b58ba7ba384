fn main() -> std::process::ExitCode {
    wield::main()
}
