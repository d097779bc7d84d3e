//! Credentials where users already keep them.

use std::env::var_os;
use std::path::PathBuf;
use std::time::Duration;

use docker_credential::{CredentialRetrievalError as Error, DockerCredential};

use crate::oci::Name;

const HELPER_TIME: Duration = Duration::from_secs(20);

/// Has no `Debug`, since the credential's own prints the secret.
pub enum Login {
    Found {
        credential: DockerCredential,
        file: PathBuf,
    },
    /// With what went wrong on the way, which matters only if the registry then refuses a stranger.
    Anonymous(Option<String>),
}

pub async fn find(name: &Name) -> Login {
    let (registry, repository) = (name.registry.as_str(), name.to_string());
    let server = if registry == "docker.io" {
        "https://index.docker.io/v1/"
    } else {
        registry
    }
    .to_owned();
    let search = tokio::task::spawn_blocking(move || search(&server, &repository, files()));
    match tokio::time::timeout(HELPER_TIME, search).await {
        Ok(Ok(login)) => login,
        _ => Login::Anonymous(Some("a credential helper gave no answer".into())),
    }
}

fn files() -> Vec<PathBuf> {
    let named = |variable: &str| {
        var_os(variable)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    let home = |path: &str| Some(named("HOME")?.join(path));
    let config = named("XDG_CONFIG_HOME").or_else(|| home(".config"));
    let helm_base = named("XDG_CONFIG_HOME").or_else(|| {
        home(if cfg!(target_os = "macos") {
            "Library/Preferences"
        } else {
            ".config"
        })
    });
    let helm = named("HELM_CONFIG_HOME").or_else(|| Some(helm_base?.join("helm")));
    [
        named("REGISTRY_AUTH_FILE"),
        named("DOCKER_CONFIG")
            .or_else(|| home(".docker"))
            .map(|folder| folder.join("config.json")),
        named("HELM_REGISTRY_CONFIG").or_else(|| Some(helm?.join("registry/config.json"))),
        named("XDG_RUNTIME_DIR").map(|folder| folder.join("containers/auth.json")),
        config.map(|folder| folder.join("containers/auth.json")),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn search(server: &str, repository: &str, files: Vec<PathBuf>) -> Login {
    let mut trouble = None;
    for file in files {
        let Ok(mut text) = std::fs::read_to_string(&file) else {
            continue;
        };
        if let Ok(mut config) = serde_json::from_str(text.trim_start_matches('\u{feff}')) {
            drop_empty_strings(&mut config);
            // Podman can keep a login for one namespace, and the longest that fits wins.
            let namespaces =
                std::iter::successors(Some(repository), |path| Some(path.rsplit_once('/')?.0));
            if let Some(login) = namespaces
                .filter(|path| path.contains('/'))
                .find_map(|path| config.get("auths")?.get(path))
            {
                config = serde_json::json!({"auths": {server: login}});
            }
            text = config.to_string();
        }
        let problem = match docker_credential::get_credential_from_reader(text.as_bytes(), server) {
            Ok(DockerCredential::UsernamePassword(user, password))
                if user.is_empty() && password.is_empty() =>
            {
                continue;
            }
            Ok(credential) => return Login::Found { credential, file },
            Err(Error::NoCredentialConfigured) => continue,
            Err(Error::HelperFailure { stdout, .. })
                if stdout.contains("credentials not found") =>
            {
                continue;
            }
            // A helper's output is never shown: it may hold the secret.
            Err(Error::HelperFailure { helper, .. }) => format!("{helper} failed"),
            Err(Error::HelperCommunicationError) => "its credential helper is not on PATH".into(),
            Err(Error::MalformedHelperResponse) => {
                "its credential helper gave a malformed answer".into()
            }
            Err(_) => "it is malformed".into(),
        };
        trouble.get_or_insert(format!("{} could not be used: {problem}", file.display()));
    }
    Login::Anonymous(trouble)
}

/// Docker reads `"auth": ""` and `"credsStore": ""` as absent.
fn drop_empty_strings(value: &mut serde_json::Value) {
    if let Some(fields) = value.as_object_mut() {
        fields.retain(|_, field| field != "");
        fields.values_mut().for_each(drop_empty_strings);
    }
}
