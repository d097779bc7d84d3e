//! A CustomResourceDefinition.

use serde_json::Value;

use super::fields::{items, word};
use super::object::Object;

#[derive(Clone, Copy)]
pub struct Crd<'a> {
    pub object: &'a Object,
}

#[derive(Clone, Copy)]
pub struct CrdVersion<'a> {
    pub name: &'a str,
    pub is_served: bool,
    pub is_stored: bool,
    /// Null where it states none.
    pub schema: &'a Value,
}

impl<'a> Crd<'a> {
    pub fn of(object: &'a Object) -> Option<Self> {
        object
            .is("apiextensions.k8s.io", "CustomResourceDefinition")
            .then_some(Self { object })
    }

    pub fn spec(self) -> &'a Value {
        &self.object.value["spec"]
    }

    pub fn kind(self) -> &'a str {
        word(&self.spec()["names"]["kind"])
    }

    pub fn group(self) -> &'a str {
        word(&self.spec()["group"])
    }

    pub fn versions(self) -> impl Iterator<Item = CrdVersion<'a>> {
        items(&self.spec()["versions"])
            .iter()
            .map(|version| CrdVersion {
                name: word(&version["name"]),
                is_served: version["served"] == true,
                is_stored: version["storage"] == true,
                schema: &version["schema"]["openAPIV3Schema"],
            })
    }

    pub fn version(self, name: &str) -> Option<CrdVersion<'a>> {
        self.versions().find(|version| version.name == name)
    }

    /// The version that one of its objects is written in, if that is served.
    pub fn version_of(self, object: &Object) -> Option<CrdVersion<'a>> {
        let (_, name) = object.api_version().split_once('/')?;
        self.version(name).filter(|version| version.is_served)
    }
}
