//! A registry in this process that takes pushes, so that tests which need only Rust can write tags.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use serde_json::Value;

use super::{
    Repository, Request, Response, Server, digest, distribute, refusal, reply, serve, sha256,
};

#[derive(Clone, Default)]
pub struct Storage(Arc<Mutex<BTreeMap<String, Repository>>>);

impl Storage {
    /// Answers as the distribution specification says. A manifest is refused until all that it
    /// lists is there.
    pub fn answer(&self, request: &Request) -> Response {
        let mut repositories = self.0.lock().unwrap();
        let url = url::Url::parse(&format!("http://registry{}", request.path)).unwrap();
        let query: BTreeMap<_, _> = url.query_pairs().into_owned().collect();
        let route = url.path().trim_start_matches("/v2/");
        match request.method.as_str() {
            "POST" => {
                let name = route.strip_suffix("/blobs/uploads/").unwrap();
                let neighbour = query.get("from").and_then(|from| repositories.get(from));
                match neighbour
                    .and_then(|neighbour| neighbour.blobs.get(&query["mount"]))
                    .cloned()
                {
                    Some(bytes) => {
                        repositories.entry(name.into()).or_default().add("", &bytes);
                        reply(201, "")
                    }
                    None => {
                        reply(202, "").header("Location", format!("/v2/{name}/blobs/uploads/open"))
                    }
                }
            }
            "PUT" => match route.split_once("/manifests/") {
                Some((name, reference)) => put_manifest(
                    repositories.entry(name.into()).or_default(),
                    reference,
                    request,
                ),
                None if query["digest"] != sha256(&request.body) => refusal(400, "DIGEST_INVALID"),
                None => {
                    let name = route.strip_suffix("/blobs/uploads/open").unwrap();
                    repositories
                        .entry(name.into())
                        .or_default()
                        .add("", &request.body);
                    reply(201, "")
                }
            },
            _ => {
                let named = repositories
                    .iter()
                    .filter(|(name, _)| route.starts_with(name.as_str()));
                let named: Vec<_> = named
                    .map(|(name, repository)| (name.as_str(), repository.clone()))
                    .collect();
                distribute(&named, request)
            }
        }
    }

    /// Adds the repository's content to `name`, with its only tag as `tag`, and gives the digest.
    pub fn push(&self, name: &str, tag: &str, repository: &Repository) -> String {
        assert_eq!(repository.tags.len(), 1);
        let root = repository.tags.values().next().unwrap();
        let mut repositories = self.0.lock().unwrap();
        let stored = repositories.entry(name.into()).or_default();
        stored.blobs.extend(repository.blobs.clone());
        stored.tags.insert(tag.into(), root.clone());
        digest(root)
    }

    /// Every `NAME:TAG`, and the digest that it holds.
    pub fn tags(&self) -> BTreeMap<String, String> {
        let mut tags = BTreeMap::new();
        for (name, repository) in self.0.lock().unwrap().iter() {
            tags.extend(
                repository
                    .tags
                    .iter()
                    .map(|(tag, root)| (format!("{name}:{tag}"), digest(root))),
            );
        }
        tags
    }
}

fn put_manifest(repository: &mut Repository, reference: &str, request: &Request) -> Response {
    let manifest: Value = serde_json::from_slice(&request.body).unwrap();
    let lists = ["manifests", "layers"]
        .into_iter()
        .filter_map(|key| manifest[key].as_array());
    let listed: BTreeSet<String> = lists
        .flatten()
        .chain(manifest.get("config"))
        .map(digest)
        .collect();
    if !listed
        .iter()
        .all(|digest| repository.blobs.contains_key(digest))
    {
        return refusal(400, "MANIFEST_BLOB_UNKNOWN");
    }
    let descriptor = repository.add(request.header("content-type"), &request.body);
    if !reference.starts_with("sha256:") {
        repository.tags.insert(reference.into(), descriptor);
    }
    reply(201, "")
}

pub struct WritableRegistry {
    pub server: Server,
    pub host: String,
    pub storage: Storage,
}

pub fn writable() -> WritableRegistry {
    writable_with(|request, storage| storage.answer(request))
}

/// `quirk` gets each request first, and decides whether the registry sees it and what is answered.
pub fn writable_with(
    quirk: impl Fn(&Request, &Storage) -> Response + Send + Sync + 'static,
) -> WritableRegistry {
    let storage = Storage::default();
    let served = storage.clone();
    let server = serve(move |request| quirk(request, &served));
    WritableRegistry {
        host: server.host.clone(),
        server,
        storage,
    }
}
