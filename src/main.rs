fn main() -> std::process::ExitCode {
    relproof::run()
}
