//! The release's other images, from the policy and from `--with`, and the names that they get.

use std::collections::BTreeSet;

use super::image::{ImageSpec, Role, required_platforms};
use super::options::{GivenImage, Options, Purpose};
use crate::fault::{Fault, Result};
use crate::oci::{Name, Source};
use crate::policy::{Companion, Policy};

/// The main image first, then the policy's companions, and then any others that are given.
pub(super) fn images(
    source: &Source,
    policy: &Policy,
    options: &Options,
) -> Result<Vec<ImageSpec>> {
    let main = ImageSpec::main(source, policy, options);
    let resolver = Resolver {
        main: &main,
        policy,
        options,
    };
    let mut companions = Vec::new();
    for listed in policy.companions() {
        let is_given = |given: &GivenImage| listed.names.contains(&given.name);
        if !options.companions.iter().any(is_given) {
            companions.extend(resolver.implied(listed)?);
        }
    }
    companions.extend(options.companions.iter().map(|given| resolver.given(given)));

    let mut images = [vec![main], companions].concat();
    for name in &options.local_names {
        let owner = images.iter().position(|image| image.is_own(&name.name));
        images[owner.unwrap_or(0)].aliases.push(name.clone());
    }
    check_names_differ(&images)?;
    Ok(images)
}

struct Resolver<'a> {
    main: &'a ImageSpec,
    policy: &'a Policy,
    options: &'a Options,
}

impl Resolver<'_> {
    /// `None` where the main image is only to be run, and has no published tag to lend.
    fn implied(&self, listed: &Companion) -> Result<Option<ImageSpec>> {
        let source = &self.main.source;
        let tag = source
            .tag()
            .filter(|_| !self.options.is_local_build(source));
        let own_name = &listed.names[0];
        let Some(tag) = tag else {
            if self.options.purpose == Purpose::Run {
                return Ok(None);
            }
            let message = format!("{source} has no tag for its companion {own_name} to take");
            return Err(Fault::unknown(message).remedy(format!(
                "Name the companion with --with {own_name}=REF, or the image as NAME:TAG@DIGEST."
            )));
        };
        let beside_source = source
            .name()
            .and_then(|name| self.counterpart(&name, listed));
        let source = Source::Registry(beside_source.unwrap_or(own_name).tagged(&tag));
        Ok(Some(self.companion(Role::Implied, source, listed)))
    }

    fn given(&self, given: &GivenImage) -> ImageSpec {
        let unlisted = Companion {
            names: vec![given.name.clone()],
            ..Companion::default()
        };
        let mut listed = self.policy.companions().iter();
        let rules = listed.find(|listed| listed.names.contains(&given.name));
        let mut image = self.companion(
            Role::Given,
            given.source.clone(),
            rules.unwrap_or(&unlisted),
        );
        // Beside a main image that has its final name already, a candidate goes by the same tag.
        let is_candidate = given.source.name().as_ref() != Some(&given.name);
        if let Some(tag) = self.main.source.tag()
            && is_candidate
            && self.main.final_names.is_empty()
        {
            image.aliases.push(given.name.tagged(&tag));
        }
        image
    }

    fn companion(&self, role: Role, source: Source, rules: &Companion) -> ImageSpec {
        let mut image = ImageSpec::new(role, source);
        image.published_names = rules.names.clone();
        image.executables = rules.executables.clone();
        image.has_own_platforms = rules.platforms.is_some();
        image.platforms = match &rules.platforms {
            Some(_) if self.options.purpose == Purpose::Run => Vec::new(),
            Some(own) => own.clone(),
            None => required_platforms(self.policy, self.options),
        };
        if self.options.purpose != Purpose::Run {
            image.labels = rules.labels.as_ref().unwrap_or(&self.policy.labels).clone();
        }
        for target in &self.main.final_names {
            let (Some(name), Some(tag)) = (self.counterpart(&target.name, rules), &target.tag)
            else {
                continue;
            };
            image.destinations.insert(target.name.clone(), name.clone());
            if !image.final_names.contains(&name.tagged(tag)) {
                image.final_names.push(name.tagged(tag));
            }
        }
        image.with_aliases()
    }

    /// The companion's repository that goes with one that the main image has or gets.
    fn counterpart<'c>(&self, of_main: &Name, companion: &'c Companion) -> Option<&'c Name> {
        let (own_name, mirrors) = companion.names.split_at_checked(1)?;
        let main_mirrors = self.policy.names.get(1..).unwrap_or_default();
        if main_mirrors.contains(of_main) {
            return pair(of_main, &main_mirrors.iter().collect(), mirrors);
        }
        let targets = self.main.final_names.iter().map(|target| &target.name);
        pair(
            of_main,
            &targets
                .filter(|name| !main_mirrors.contains(name))
                .collect(),
            own_name,
        )
    }
}

/// The one of `theirs` that goes with `name`, which is one of `ours`: the only one on each side in
/// its namespace, or else in its registry, or else at all. A guess could tag the wrong repository.
fn pair<'c>(name: &Name, ours: &BTreeSet<&Name>, theirs: &'c [Name]) -> Option<&'c Name> {
    let places: [fn(&Name) -> String; 3] = [
        Name::namespace,
        |name| name.registry.clone(),
        |_| String::new(),
    ];
    places.into_iter().find_map(|place| {
        let is_there = |other: &Name| place(other) == place(name);
        let is_alone = ours.iter().all(|other| *other == name || !is_there(other));
        match theirs
            .iter()
            .filter(|other| is_there(other))
            .collect::<Vec<_>>()[..]
        {
            [only] if is_alone => Some(only),
            _ => None,
        }
    })
}

/// Two images under one name would overwrite each other's tags. They may wait in one repository.
fn check_names_differ(images: &[ImageSpec]) -> Result<()> {
    let names = |image: &ImageSpec| -> Vec<Name> {
        let for_users = image.names_for_users().into_iter().cloned();
        for_users.chain(image.name()).collect()
    };
    for (place, image) in images.iter().enumerate() {
        let taken: Vec<Name> = images[..place].iter().flat_map(names).collect();
        if let Some(name) = names(image).iter().find(|name| taken.contains(name)) {
            return Err(Fault::unknown(format!("two images of the release have the name {name}")).remedy(
                "Name each image once. REF, --as and --to are for the main image alone, and each \
                 companion takes the same tags in its own repository.",
            ));
        }
    }
    Ok(())
}
