/// musl's own allocator maps each chunk of a download afresh, which makes verifying a fifth slower.
/// mimalloc and jemalloc are no faster than this one on real images, and hold more memory.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;

fn main() -> std::process::ExitCode {
    relproof::run()
}
