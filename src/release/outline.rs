//! The little of one platform's image that is compared between two releases.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::fault::Result;
use crate::limits::Limits;
use crate::oci::{ImageConfig, Platform};
use crate::paths::file_name;
use crate::rootfs::{Layer, Rootfs, Viewer};
use crate::start::Launch;

/// Where Go and OpenSSL look, on any distribution.
const CERTIFICATES: Places = Places {
    variables: &["SSL_CERT_FILE", "SSL_CERT_DIR"],
    paths: &[
        "/etc/ssl/certs/ca-certificates.crt",
        "/etc/pki/tls/certs/ca-bundle.crt",
        "/etc/ssl/ca-bundle.pem",
        "/etc/pki/tls/cacert.pem",
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
        "/etc/ssl/cert.pem",
        "/etc/ssl/certs",
        "/etc/pki/tls/certs",
    ],
};
/// Where Go and the C libraries look.
const TIME_ZONES: Places = Places {
    variables: &["ZONEINFO", "TZDIR"],
    paths: &[
        "/usr/share/zoneinfo",
        "/usr/share/lib/zoneinfo",
        "/usr/lib/locale/TZ",
        "/etc/zoneinfo",
        "/usr/local/go/lib/time/zoneinfo.zip",
    ],
};

#[derive(Debug)]
pub struct Outline {
    pub config: Arc<ImageConfig>,
    /// Of the files of all its layers, in bytes, so that their compression makes no difference.
    pub size: u64,
    /// Of the last Go program in its start chain.
    pub go_toolchain: Option<String>,
    /// The names of the links of its start chain.
    pub started: BTreeSet<String>,
    pub starts_no_program: bool,
    /// The names of those on PATH, and of those in its start chain.
    pub programs: BTreeSet<String>,
    /// Where it has root certificates.
    pub certificates: Option<String>,
    pub time_zones: Option<String>,
}

impl Outline {
    pub fn of(
        config: Arc<ImageConfig>,
        layers: &[Arc<Layer>],
        platform: &Platform,
        limits: &Limits,
    ) -> Result<Self> {
        let rootfs = Rootfs::new(layers, limits)?;
        let launch = Launch::of_image(&config.process);
        let chain = launch.follow(&rootfs, platform);
        let links = &chain.links;
        let mut go_builds = links
            .iter()
            .filter_map(|link| link.content.elf()?.go.as_ref());
        let mut programs = programs_on_path(&rootfs, &launch);
        let names = links.iter().map(|link| file_name(&link.path));
        let started: BTreeSet<String> = names.map(str::to_owned).collect();
        programs.extend(started.iter().cloned());
        Ok(Self {
            config,
            size: layers
                .iter()
                .map(|layer| layer.size)
                .fold(0, u64::saturating_add),
            go_toolchain: go_builds.next_back().map(|build| build.toolchain.clone()),
            started,
            starts_no_program: chain.starts_no_program(),
            programs,
            certificates: CERTIFICATES.first_filled(&rootfs, &launch),
            time_zones: TIME_ZONES.first_filled(&rootfs, &launch),
        })
    }
}

fn programs_on_path(rootfs: &Rootfs, launch: &Launch) -> BTreeSet<String> {
    let root = Viewer::root();
    let on_path = launch.path().unwrap_or_default().split(':');
    let real_folders: BTreeSet<String> = on_path
        .filter(|folder| folder.starts_with('/'))
        .filter_map(|folder| Some(rootfs.find(folder, &root).ok()?.path))
        .collect();
    let mut programs = BTreeSet::new();
    for folder in real_folders {
        let is_program = |name: &&str| {
            let found = rootfs.find(&format!("{folder}/{name}"), &root);
            found.is_ok_and(|file| file.inode.is_file() && file.inode.has_execute_bit())
        };
        let names = rootfs.names_in(&format!("{folder}/")).into_iter();
        programs.extend(names.filter(is_program).map(str::to_owned));
    }
    programs
}

/// Where libraries look for some data.
struct Places {
    variables: &'static [&'static str],
    paths: &'static [&'static str],
}

impl Places {
    /// The first that is a file, or a folder with something in it.
    fn first_filled(&self, rootfs: &Rootfs, launch: &Launch) -> Option<String> {
        let exists = |path: &str| rootfs.find(path, &Viewer::root());
        let is_filled = |path: &&str| {
            let mut names = rootfs.names_in(path).into_iter();
            exists(path).is_ok_and(|found| found.inode.is_file())
                || names.any(|name| exists(&format!("{path}/{name}")).is_ok())
        };
        let named = self.variables.iter();
        let named = named.filter_map(|name| launch.env.get(*name)?.as_deref());
        let mut paths = named
            .filter(|path| !path.is_empty())
            .chain(self.paths.iter().copied());
        paths.find(is_filled).map(str::to_owned)
    }
}
