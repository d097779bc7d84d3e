//! The pool of connections and logins that a command's readers share.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::host::Host;
use super::lock::lock;
use super::repository::Repository;
use super::session::Access;
use crate::fault::Result;
use crate::net::{Http, NetworkOptions};
use crate::oci::Name;

/// The connections and tokens of one command: one token for each repository and kind of access.
pub struct Network {
    pub http: Arc<Http>,
    hosts: Mutex<HashMap<String, Arc<Host>>>,
    repositories: Mutex<HashMap<(Name, Access), Arc<Repository>>>,
}

impl Network {
    pub fn new(options: NetworkOptions) -> Result<Self> {
        Ok(Self {
            http: Arc::new(Http::new(options)?),
            hosts: Mutex::default(),
            repositories: Mutex::default(),
        })
    }

    pub fn repository(&self, name: &Name, access: Access) -> Arc<Repository> {
        let host = self.host(&name.registry);
        lock(&self.repositories)
            .entry((name.clone(), access))
            .or_insert_with(|| Arc::new(Repository::new(name, access, host)))
            .clone()
    }

    fn host(&self, registry: &str) -> Arc<Host> {
        lock(&self.hosts)
            .entry(registry.to_owned())
            .or_insert_with(|| Arc::new(Host::new(registry, self.http.clone())))
            .clone()
    }

    /// Whether the registry has been found to speak plain HTTP, for programs that have to be told.
    pub fn is_plain(&self, registry: &str) -> bool {
        let hosts = lock(&self.hosts);
        hosts.get(registry).is_some_and(|host| host.is_plain())
    }

    /// Whether it has been reached in a way that hides a login from the network.
    pub fn may_carry_secrets(&self, registry: &str) -> bool {
        let hosts = lock(&self.hosts);
        hosts
            .get(registry)
            .is_some_and(|host| host.may_carry_secrets())
    }
}
