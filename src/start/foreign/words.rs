//! The words by which paths tell machines and systems apart.

/// A list of words, with spaces between them.
#[derive(Clone, Copy)]
pub struct WordList(pub &'static str);

impl WordList {
    pub fn contains(self, word: &str) -> bool {
        self.0.split_whitespace().any(|known| known == word)
    }
}

/// `x8664` stands for `x86_64` and `x86-64`, which would otherwise be two words each.
pub const MACHINE_WORDS: WordList = WordList(
    "amd64 x8664 x64 x86 x32 386 i386 i486 i586 i686 ia32 arm64 aarch64 arm arm32 armhf armel \
     armeabi armv5 armv6 armv6l armv7 armv7l armv7a armv8 ppc ppc64 ppc64le ppc64el powerpc \
     powerpc64 powerpc64le s390 s390x riscv32 riscv64 riscv64gc loong64 loongarch64 mips mipsel \
     mipsle mips64 mips64el mips64le sparc sparc64 sparcv9 universal",
);

/// Words that stand beside a machine's in the names of prebuilt files, and vary with it.
pub const SYSTEM_WORDS: WordList = WordList(
    "linux linuxmusl darwin macos macosx mac osx win win32 windows android freebsd openbsd netbsd \
     sunos solaris alpine unknown pc apple gnu glibc musl eabi eabihf gnueabi gnueabihf musleabi \
     musleabihf v5 v6 v7 v7a v8 v8a 32 64 so dylib dll exe",
);
