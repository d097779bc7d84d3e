//! Credentials where users already keep them.

use std::path::PathBuf;
use std::time::Duration;

use docker_credential::{CredentialRetrievalError, DockerCredential};
use serde_json::Value;

use crate::oci::Name;

const HELPER_TIME: Duration = Duration::from_secs(20);
const BYTE_ORDER_MARK: char = '\u{feff}';
/// What Docker, Podman, skopeo, Helm and others keep a login to Docker Hub under.
const DOCKER_HUB_KEYS: [&str; 5] = [
    "https://index.docker.io/v1/",
    "docker.io",
    "index.docker.io",
    "registry-1.docker.io",
    "registry.hub.docker.com",
];

/// Has no `Debug`, since the credential's own prints the secret.
pub enum Login {
    Found {
        credential: DockerCredential,
        file: PathBuf,
    },
    /// None was found, and something went wrong on the way. That matters only if the registry then
    /// refuses a stranger.
    Unusable {
        reason: String,
    },
    Absent,
}

pub async fn find(name: &Name) -> Login {
    let name = name.clone();
    let (answer, searching) = tokio::sync::oneshot::channel();
    // A helper that never answers would keep one of the runtime's few threads for good. If there is
    // no thread to be had, no answer comes either.
    let _ = std::thread::Builder::new().spawn(move || answer.send(search(&name)));
    match tokio::time::timeout(HELPER_TIME, searching).await {
        Ok(Ok(login)) => login,
        _ => Login::Unusable {
            reason: "a credential helper gave no answer".into(),
        },
    }
}

fn search(name: &Name) -> Login {
    let mut first_problem = None;
    for file in config_files() {
        let Ok(text) = std::fs::read_to_string(&file) else {
            continue;
        };
        for key in keys_of(name) {
            match credential_in(&text, key, name) {
                Ok(Some(credential)) => return Login::Found { credential, file },
                Ok(None) => {}
                Err(problem) => {
                    let reason = format!("{} could not be used: {problem}", file.display());
                    first_problem.get_or_insert(reason);
                }
            }
        }
    }
    match first_problem {
        Some(reason) => Login::Unusable { reason },
        None => Login::Absent,
    }
}

fn keys_of(name: &Name) -> Vec<&str> {
    match name.registry.as_str() {
        "docker.io" => DOCKER_HUB_KEYS.into(),
        registry => vec![registry],
    }
}

/// The files of Docker, Helm and Podman, in the order in which they are tried.
pub fn config_files() -> Vec<PathBuf> {
    let docker_folder = path_from("DOCKER_CONFIG").or_else(|| in_home(".docker"));
    let config_folder = path_from("XDG_CONFIG_HOME").or_else(|| in_home(".config"));
    let files = [
        path_from("REGISTRY_AUTH_FILE"),
        docker_folder.map(|folder| folder.join("config.json")),
        helm_config_file(),
        path_from("XDG_RUNTIME_DIR").map(|folder| folder.join("containers/auth.json")),
        config_folder.map(|folder| folder.join("containers/auth.json")),
    ];
    files.into_iter().flatten().collect()
}

fn helm_config_file() -> Option<PathBuf> {
    if let Some(file) = path_from("HELM_REGISTRY_CONFIG") {
        return Some(file);
    }
    let usual_folder = if cfg!(target_os = "macos") {
        "Library/Preferences/helm"
    } else {
        ".config/helm"
    };
    let folder = path_from("HELM_CONFIG_HOME")
        .or_else(|| path_from("XDG_CONFIG_HOME").map(|folder| folder.join("helm")))
        .or_else(|| in_home(usual_folder))?;
    Some(folder.join("registry/config.json"))
}

fn path_from(variable: &str) -> Option<PathBuf> {
    let value = std::env::var_os(variable)?;
    (!value.is_empty()).then(|| value.into())
}

fn in_home(path: &str) -> Option<PathBuf> {
    Some(path_from("HOME")?.join(path))
}

/// The credential that one file has for the repository, or what is wrong with the file.
fn credential_in(
    text: &str,
    server: &str,
    name: &Name,
) -> Result<Option<DockerCredential>, String> {
    let config = normalise(text, server, name);
    match docker_credential::get_credential_from_reader(config.as_bytes(), server) {
        Ok(credential) if is_blank(&credential) => Ok(None),
        Ok(credential) => Ok(Some(credential)),
        Err(error) => problem_with(error).map_or(Ok(None), Err),
    }
}

fn is_blank(credential: &DockerCredential) -> bool {
    match credential {
        DockerCredential::UsernamePassword(user, password) => {
            user.is_empty() && password.is_empty()
        }
        DockerCredential::IdentityToken(_) => false,
    }
}

/// `None` if the error only says that there is no login. A helper's output is never shown: it may
/// hold the secret.
fn problem_with(error: CredentialRetrievalError) -> Option<String> {
    use CredentialRetrievalError as Error;
    let problem = match error {
        Error::NoCredentialConfigured => return None,
        // The helpers' protocol has no other way to say so.
        Error::HelperFailure { stdout, .. } if stdout.contains("credentials not found") => {
            return None;
        }
        Error::HelperFailure { helper, .. } => format!("{helper} failed"),
        Error::HelperCommunicationError => "its credential helper is not on PATH".into(),
        Error::MalformedHelperResponse => "its credential helper gave a malformed answer".into(),
        _ => "it is malformed".into(),
    };
    Some(problem)
}

/// Rewrites a file so that the docker_credential crate reads it as Docker and Podman would.
fn normalise(text: &str, server: &str, name: &Name) -> String {
    let Ok(mut config) = serde_json::from_str(text.trim_start_matches(BYTE_ORDER_MARK)) else {
        return text.to_owned();
    };
    drop_empty_strings(&mut config);
    match namespace_login(&config, name) {
        Some(login) => serde_json::json!({"auths": {server: login}}).to_string(),
        None => config.to_string(),
    }
}

/// Podman can keep a login for one namespace, and the longest that fits wins.
fn namespace_login<'a>(config: &'a Value, name: &Name) -> Option<&'a Value> {
    let logins = config.get("auths")?;
    let full_name = name.to_string();
    let mut namespace = full_name.as_str();
    while let Some((parent, _last_part)) = namespace.rsplit_once('/') {
        if let Some(login) = logins.get(namespace) {
            return Some(login);
        }
        namespace = parent;
    }
    None
}

/// Docker reads `"auth": ""` and `"credsStore": ""` as absent.
fn drop_empty_strings(value: &mut Value) {
    if let Some(fields) = value.as_object_mut() {
        fields.retain(|_, field| field != "");
        fields.values_mut().for_each(drop_empty_strings);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn is_found_under(key: &str, image: &str) -> bool {
        let name = image.parse::<crate::oci::Reference>().unwrap().name;
        let file = json!({"auths": {key: {"auth": "dTpw"}}}).to_string();
        let finds = |key| matches!(credential_in(&file, key, &name), Ok(Some(_)));
        keys_of(&name).into_iter().any(finds)
    }

    #[test]
    fn a_login_to_docker_hub_is_found_under_each_tools_key() {
        for key in [
            "https://index.docker.io/v1/",
            "https://registry-1.docker.io/v2/",
            "https://docker.io",
            "docker.io",
            "docker.io/team",
            "index.docker.io",
            "registry-1.docker.io",
            "registry.hub.docker.com",
        ] {
            assert!(is_found_under(key, "team/app:1"), "{key}");
            assert!(!is_found_under(key, "example.com/team/app:1"), "{key}");
        }
        assert!(!is_found_under("docker.io/other", "team/app:1"));
    }
}
