//! Linux capabilities, as a pod adds and drops them.

/// In the kernel's order, so that each one's place is its bit.
const NAMES: &str = "\
    CHOWN DAC_OVERRIDE DAC_READ_SEARCH FOWNER FSETID KILL SETGID SETUID SETPCAP LINUX_IMMUTABLE \
    NET_BIND_SERVICE NET_BROADCAST NET_ADMIN NET_RAW IPC_LOCK IPC_OWNER SYS_MODULE SYS_RAWIO \
    SYS_CHROOT SYS_PTRACE SYS_PACCT SYS_ADMIN SYS_BOOT SYS_NICE SYS_RESOURCE SYS_TIME \
    SYS_TTY_CONFIG MKNOD LEASE AUDIT_WRITE AUDIT_CONTROL SETFCAP MAC_OVERRIDE MAC_ADMIN SYSLOG \
    WAKE_ALARM BLOCK_SUSPEND AUDIT_READ PERFMON BPF CHECKPOINT_RESTORE";

/// What Docker and containerd give a container that asks for nothing.
const DEFAULT: &str = "\
    CHOWN DAC_OVERRIDE FOWNER FSETID KILL SETGID SETUID SETPCAP NET_BIND_SERVICE NET_RAW \
    SYS_CHROOT MKNOD AUDIT_WRITE SETFCAP";

/// A container's bounding set.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Capabilities(u64);

impl Capabilities {
    pub const ALL: Self = Self(u64::MAX);

    /// In containerd's order: `ALL` first, then single additions, then single drops.
    pub fn of(add: &[String], drop: &[String]) -> Self {
        let mut bits = if names_all(drop) {
            0
        } else if names_all(add) {
            Self::ALL.0
        } else {
            bits_of(DEFAULT.split(' '))
        };
        bits |= bits_of(add.iter().map(String::as_str));
        bits &= !bits_of(drop.iter().map(String::as_str));
        Self(bits)
    }

    pub(super) fn overrides_modes(self) -> bool {
        self.0 & bit_of("DAC_OVERRIDE") != 0
    }

    /// The names of those in `needed` that this set does not hold.
    pub(super) fn lacking(self, needed: u64) -> Vec<&'static str> {
        let lacking = needed & !self.0;
        NAMES
            .split(' ')
            .enumerate()
            .filter(|(place, _)| lacking & (1 << place) != 0)
            .map(|(_, name)| name)
            .collect()
    }
}

fn names_all(names: &[String]) -> bool {
    names.iter().any(|name| name.eq_ignore_ascii_case("ALL"))
}

fn bits_of<'a>(names: impl Iterator<Item = &'a str>) -> u64 {
    names.fold(0, |bits, name| bits | bit_of(name))
}

/// Zero for a name that is not known.
fn bit_of(name: &str) -> u64 {
    let name = name.trim_start_matches("CAP_");
    let place = NAMES
        .split(' ')
        .position(|known| known.eq_ignore_ascii_case(name));
    place.map_or(0, |place| 1 << place)
}
