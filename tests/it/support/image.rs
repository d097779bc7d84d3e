//! Images, indexes and charts in memory, to be written as a layout or served.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Entry, Layer, elf, file, gzip, layer, tar};

pub const VERSION: &str = "1.4.0";
pub const COMMIT: &str = "b2291150f1d0c6a3e5b7d9c8a4f2e6d0b1c3a5e7";
pub const REVISION_LABEL: &str = "org.opencontainers.image.revision";
pub const VERSION_LABEL: &str = "org.opencontainers.image.version";
pub const INDEX: &str = "application/vnd.oci.image.index.v1+json";
pub const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";

pub fn sha256(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}

pub fn digest(descriptor: &Value) -> String {
    descriptor["digest"].as_str().unwrap().into()
}

#[derive(Clone)]
pub struct Image {
    pub platform: Value,
    pub layers: Vec<Layer>,
    pub config: Value,
}

/// `platform` is such as `arm64` or `arm/v7`.
pub fn image(platform: &str, layers: &[Layer]) -> Image {
    let platform = match platform.split_once('/') {
        Some((architecture, variant)) => {
            json!({"os": "linux", "architecture": architecture, "variant": variant})
        }
        None => json!({"os": "linux", "architecture": platform}),
    };
    let mut config = platform.clone();
    config["config"] = json!({
        "Entrypoint": ["/manager"],
        "User": "65532:65532",
        "Env": ["PATH=/usr/local/bin:/usr/bin:/bin"],
        "Labels": {REVISION_LABEL: COMMIT, VERSION_LABEL: VERSION},
    });
    Image {
        platform,
        layers: layers.into(),
        config,
    }
}

pub fn holding(platform: &str, manager: impl AsRef<[u8]>) -> Image {
    image(platform, &[layer(&[file("manager", manager)])])
}

pub fn sound(architecture: &'static str) -> Image {
    holding(architecture, elf(architecture))
}

impl Image {
    pub fn set(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.config["config"][key] = value.into();
        self
    }

    pub fn command(self, words: &[&str]) -> Self {
        self.set("Entrypoint", words)
    }

    /// An empty value is as good as no label.
    pub fn label(mut self, name: &str, value: &str) -> Self {
        self.config["config"]["Labels"][name] = value.into();
        self
    }

    pub fn with(mut self, entries: &[Entry]) -> Self {
        self.layers.push(layer(entries));
        self
    }
}

/// Manifests and blobs alike, by digest.
#[derive(Clone, Default)]
pub struct Repository {
    pub blobs: BTreeMap<String, Vec<u8>>,
    pub tags: BTreeMap<String, Value>,
}

pub fn release(images: &[Image]) -> Repository {
    let mut repository = Repository::default();
    repository.publish(VERSION, images);
    repository
}

/// Two sound platforms, and provenance.
pub fn attested() -> Repository {
    let mut repository = Repository::default();
    let manifests = [sound("amd64"), sound("arm64")].map(|image| repository.manifest(&image));
    let attestation = repository.attestation(&manifests[0], &manifests[0], "v1", json!({}));
    repository.index(VERSION, &[&manifests[..], &[attestation]].concat());
    repository
}

/// The arm64 image holds the amd64 program.
pub fn incident() -> Repository {
    release(&[sound("amd64"), holding("arm64", elf("amd64"))])
}

impl Repository {
    pub fn add(&mut self, media_type: &str, bytes: &[u8]) -> Value {
        self.blobs.insert(sha256(bytes), bytes.into());
        json!({"mediaType": media_type, "digest": sha256(bytes), "size": bytes.len()})
    }

    pub fn document(&mut self, media_type: &str, mut fields: Value) -> Value {
        (fields["schemaVersion"], fields["mediaType"]) = (2.into(), media_type.into());
        self.add(media_type, fields.to_string().as_bytes())
    }

    pub fn read(&self, descriptor: &Value) -> Value {
        serde_json::from_slice(&self.blobs[&digest(descriptor)]).unwrap()
    }

    pub fn manifest(&mut self, image: &Image) -> Value {
        let mut config = image.config.clone();
        config["rootfs"] = json!({"type": "layers", "diff_ids": image.layers.iter().map(|layer| sha256(&layer.tar)).collect::<Vec<_>>()});
        let config = self.add(
            "application/vnd.oci.image.config.v1+json",
            config.to_string().as_bytes(),
        );
        let layers: Vec<Value> = image
            .layers
            .iter()
            .map(|layer| self.add("application/vnd.oci.image.layer.v1.tar+gzip", &layer.blob))
            .collect();
        let mut entry = self.document(MANIFEST, json!({"config": config, "layers": layers}));
        entry["platform"] = image.platform.clone();
        entry
    }

    /// As BuildKit attaches provenance.
    pub fn attestation(
        &mut self,
        to: &Value,
        subject: &Value,
        slsa: &str,
        predicate: Value,
    ) -> Value {
        let kind = format!("https://slsa.dev/provenance/{slsa}");
        let statement = json!({"_type": "https://in-toto.io/Statement/v0.1", "predicateType": kind, "subject": [{"name": "app", "digest": {"sha256": digest(subject)[7..]}}], "predicate": predicate});
        let mut blob = self.add(
            "application/vnd.in-toto+json",
            statement.to_string().as_bytes(),
        );
        blob["annotations"] = json!({"in-toto.io/predicate-type": kind});
        let config = json!({"os": "unknown", "architecture": "unknown", "rootfs": {"type": "layers", "diff_ids": [blob["digest"]]}});
        let config = self.add(
            "application/vnd.oci.image.config.v1+json",
            config.to_string().as_bytes(),
        );
        let mut entry = self.document(MANIFEST, json!({"config": config, "layers": [blob]}));
        entry["platform"] = json!({"os": "unknown", "architecture": "unknown"});
        entry["annotations"] = json!({"vnd.docker.reference.type": "attestation-manifest", "vnd.docker.reference.digest": to["digest"]});
        entry
    }

    pub fn index(&mut self, tag: &str, entries: &[Value]) -> Value {
        let index = self.document(INDEX, json!({"manifests": entries}));
        self.tags.insert(tag.into(), index.clone());
        index
    }

    pub fn publish(&mut self, tag: &str, images: &[Image]) -> Value {
        let entries: Vec<Value> = images.iter().map(|image| self.manifest(image)).collect();
        self.index(tag, &entries)
    }

    /// As `helm push` does.
    pub fn push_chart(&mut self, tag: &str, chart: &Chart) {
        let config = self.add(
            "application/vnd.cncf.helm.config.v1+json",
            chart.metadata.to_string().as_bytes(),
        );
        let content = self.add(
            "application/vnd.cncf.helm.chart.content.v1.tar+gzip",
            &chart.archive(),
        );
        let manifest = self.document(MANIFEST, json!({"config": config, "layers": [content]}));
        self.tags.insert(tag.into(), manifest);
    }

    pub fn layout_files(&self) -> Vec<(String, Vec<u8>)> {
        let named = |(tag, entry): (&String, &Value)| {
            let mut entry = entry.clone();
            entry["annotations"] = json!({"org.opencontainers.image.ref.name": tag});
            entry
        };
        let index = json!({"schemaVersion": 2, "manifests": self.tags.iter().map(named).collect::<Vec<_>>()});
        let top = [
            (
                "oci-layout".into(),
                br#"{"imageLayoutVersion":"1.0.0"}"#.into(),
            ),
            ("index.json".into(), index.to_string().into()),
        ];
        top.into_iter()
            .chain(
                self.blobs.iter().map(|(digest, bytes)| {
                    (format!("blobs/sha256/{}", &digest[7..]), bytes.clone())
                }),
            )
            .collect()
    }

    pub fn write(&self, folder: &Path) {
        std::fs::create_dir_all(folder.join("blobs/sha256")).unwrap();
        self.layout_files()
            .iter()
            .for_each(|(name, bytes)| std::fs::write(folder.join(name), bytes).unwrap());
    }
}

/// As `docker save` writes it.
pub fn docker_archive(image: &Image, name: &str) -> Vec<u8> {
    let mut repository = Repository::default();
    let entry = repository.manifest(image);
    let config = file(
        "config.json",
        &repository.blobs[&digest(&repository.read(&entry)["config"])],
    );
    let layers: Vec<Entry> = image
        .layers
        .iter()
        .enumerate()
        .map(|(place, layer)| file(&format!("{place}/layer.tar"), &layer.tar))
        .collect();
    let listing = json!([{"Config": "config.json", "RepoTags": [name], "Layers": layers.iter().map(|entry| &entry.path).collect::<Vec<_>>()}]);
    tar(&[
        &[config, file("manifest.json", listing.to_string())],
        &layers[..],
    ]
    .concat())
}

#[derive(Clone)]
pub struct Chart {
    pub metadata: Value,
    pub files: Vec<(&'static str, String)>,
}

/// One Deployment with this pod.
pub fn chart(pod: Value) -> Chart {
    let labels = json!({"app": "app"});
    let spec = json!({"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}});
    let deployment = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "app"}, "spec": spec});
    let metadata =
        json!({"apiVersion": "v2", "name": "app", "version": VERSION, "appVersion": VERSION});
    Chart {
        metadata,
        files: vec![("templates/app.yaml", format!("{deployment:#}"))],
    }
}

pub fn chart_of(repository: &str) -> Chart {
    chart(
        json!({"containers": [{"name": "manager", "image": format!("{repository}:{{{{ .Chart.AppVersion }}}}")}]}),
    )
}

impl Chart {
    pub fn set(mut self, key: &str, value: &str) -> Self {
        self.metadata[key] = value.into();
        self
    }

    pub fn archive(&self) -> Vec<u8> {
        let metadata: String = self
            .metadata
            .as_object()
            .unwrap()
            .iter()
            .map(|(key, value)| format!("{key}: {value}\n"))
            .collect();
        let files = [("Chart.yaml", metadata)]
            .into_iter()
            .chain(self.files.clone());
        gzip(&tar(&files
            .map(|(name, text)| file(&format!("app/{name}"), text).mode(0o644))
            .collect::<Vec<_>>()))
    }
}

/// A Pod with this one container, as a document of plain manifests.
pub fn pod(name: &str, mut container: Value) -> String {
    container["name"] = "main".into();
    let spec = json!({"containers": [container]});
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec});
    format!("---\n{pod}\n")
}

pub fn pod_of(image: &str) -> String {
    pod("app", json!({"image": image}))
}
