//! Linux capabilities, as a pod adds and drops them.

/// In the kernel's order.
const NAMES: &str = "CHOWN DAC_OVERRIDE DAC_READ_SEARCH FOWNER FSETID KILL SETGID SETUID SETPCAP LINUX_IMMUTABLE \
    NET_BIND_SERVICE NET_BROADCAST NET_ADMIN NET_RAW IPC_LOCK IPC_OWNER SYS_MODULE SYS_RAWIO SYS_CHROOT SYS_PTRACE \
    SYS_PACCT SYS_ADMIN SYS_BOOT SYS_NICE SYS_RESOURCE SYS_TIME SYS_TTY_CONFIG MKNOD LEASE AUDIT_WRITE AUDIT_CONTROL \
    SETFCAP MAC_OVERRIDE MAC_ADMIN SYSLOG WAKE_ALARM BLOCK_SUSPEND AUDIT_READ PERFMON BPF CHECKPOINT_RESTORE";

/// What Docker and containerd give a container that asks for nothing.
const DEFAULT: &str = "CHOWN DAC_OVERRIDE FOWNER FSETID KILL SETGID SETUID SETPCAP NET_BIND_SERVICE NET_RAW \
    SYS_CHROOT MKNOD AUDIT_WRITE SETFCAP";

/// A container's bounding set.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Capabilities(u64);

fn bits<'a>(names: impl Iterator<Item = &'a str>) -> u64 {
    let bit = |name: &str| {
        NAMES
            .split(' ')
            .position(|known| known.eq_ignore_ascii_case(name.trim_start_matches("CAP_")))
    };
    names.filter_map(bit).fold(0, |set, bit| set | 1 << bit)
}

impl Capabilities {
    pub const ALL: Self = Self(u64::MAX);

    /// In containerd's order: `ALL` first, then single additions, then single drops.
    pub fn of(add: &[String], drop: &[String]) -> Self {
        let has_all = |names: &[String]| names.iter().any(|name| name.eq_ignore_ascii_case("ALL"));
        let base = match (has_all(add), has_all(drop)) {
            (_, true) => 0,
            (true, false) => u64::MAX,
            (false, false) => bits(DEFAULT.split(' ')),
        };
        Self((base | bits(add.iter().map(String::as_str))) & !bits(drop.iter().map(String::as_str)))
    }

    pub(super) fn overrides_modes(self) -> bool {
        self.0 & bits(["DAC_OVERRIDE"].into_iter()) != 0
    }

    pub(super) fn lacking(self, needed: u64) -> Vec<&'static str> {
        NAMES
            .split(' ')
            .enumerate()
            .filter(|(bit, _)| (needed & !self.0) >> bit & 1 == 1)
            .map(|(_, name)| name)
            .collect()
    }
}
