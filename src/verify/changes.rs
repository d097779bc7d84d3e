//! What a report says has changed since the previous release.

use std::collections::{BTreeMap, BTreeSet};

use crate::kubernetes::rbac::permissions;
use crate::kubernetes::{Id, Object, Objects};
use crate::release::{Image, ImagePair, Outline, Release, RenderingPair};
use crate::report::{Change, Comparison};
use crate::spec::{Role, Spec};
use crate::text::{clip, megabytes};

/// A release chooses the text of these fields, and how many there are.
const LONGEST_FIELD: usize = 200;
const MOST_ITEMS: usize = 1000;
const NONE: &str = "none";

/// `None` where nothing was compared.
pub fn comparison(spec: &Spec, release: &Release) -> Option<Comparison> {
    let previous = &release.previous;
    let name = previous.name.as_ref().filter(|_| previous.is_compared())?;
    let mut changes = Vec::new();
    for pair in &previous.images {
        let image_spec = &spec.images[pair.place];
        let of = (image_spec.role != Role::Main).then(|| image_spec.title());
        let mark = |change| Change {
            of: of.clone(),
            ..change
        };
        changes.extend(
            of_image(pair, &release.images[pair.place])
                .into_iter()
                .map(mark),
        );
    }
    if let Some((old, new)) = previous
        .chart
        .as_ref()
        .zip(release.packages.readable_chart())
    {
        changes.extend(replaced("chart", &old.version, &new.metadata.version));
    }
    changes.extend(of_objects(&previous.renderings));
    changes.extend(of_permissions(&previous.renderings));

    let main = spec.main_image().and_then(|_| previous.image(0));
    let outlines = main.and_then(ImagePair::readable_outlines);
    Some(Comparison {
        previous: clip(name, LONGEST_FIELD),
        digest: main.map(|pair| pair.digest.to_string()),
        platform: outlines.map(|outlines| outlines.platform.to_string()),
        changes,
    })
}

fn of_image(pair: &ImagePair, image: &Image) -> Vec<Change> {
    let platforms = image.platforms.iter().map(|it| it.platform.to_string());
    let earlier_platforms = pair.platforms.iter().map(ToString::to_string);
    let of_platforms = exchanged(
        "platforms",
        earlier_platforms.collect(),
        platforms.collect(),
    );
    let Some(outlines) = pair.readable_outlines() else {
        return Vec::from_iter(of_platforms);
    };
    let (before, after) = (&outlines.before, &outlines.after);
    let value = |topic, read: fn(&Outline) -> String| replaced(topic, &read(before), &read(after));
    let items =
        |topic, read: fn(&Outline) -> BTreeSet<String>| exchanged(topic, read(before), read(after));
    let all = [
        of_platforms,
        value("entrypoint", |it| it.config.process.entrypoint.join(" ")),
        value("cmd", |it| it.config.process.cmd.join(" ")),
        value("user", |it| match it.config.process.user.as_str() {
            "" => "root".into(),
            user => user.into(),
        }),
        items("ports", |it| {
            let with_protocol = |port: &String| {
                if port.contains('/') {
                    port.clone()
                } else {
                    format!("{port}/tcp")
                }
            };
            it.config
                .process
                .exposed_ports
                .keys()
                .map(with_protocol)
                .collect()
        }),
        value("size", |it| megabytes(it.size)),
        value("Go toolchain", |it| {
            it.go_toolchain.clone().unwrap_or_default()
        }),
        items("programs", |it| it.programs.clone()),
    ];
    all.into_iter().flatten().collect()
}

/// Under any set of values. An object that only moved to another file is no change.
fn of_objects(pairs: &[RenderingPair]) -> Option<Change> {
    let before = lasting(pairs.iter().map(|pair| pair.before.as_ref()));
    let after = lasting(pairs.iter().map(|pair| pair.after.as_ref()));
    let only_in = |these: &BTreeMap<Id, &Object>, those: &BTreeMap<Id, &Object>| {
        let own = these.iter().filter(|(id, _)| !those.contains_key(id));
        own.map(|(_, object)| object.title()).collect()
    };
    listed(
        "objects",
        only_in(&after, &before),
        only_in(&before, &after),
    )
}

/// Hooks come and go with each upgrade, often under a random name.
fn lasting<'a>(renderings: impl Iterator<Item = &'a Objects>) -> BTreeMap<Id<'a>, &'a Object> {
    let all = renderings.flat_map(Objects::by_id);
    all.filter(|(_, object)| object.hook_events().is_empty())
        .collect()
}

fn of_permissions(pairs: &[RenderingPair]) -> Vec<Change> {
    let mut gained: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
    for pair in pairs {
        let too_many = || [("all accounts", vec!["too many to compare".to_owned()])].into();
        let of_pair = permissions::gained(&pair.before.list, &pair.after.list);
        for (account, permissions) in of_pair.unwrap_or_else(too_many) {
            gained.entry(account).or_default().extend(permissions);
        }
    }
    let change = |(account, permissions)| {
        Some(Change {
            of: Some(clip(account, LONGEST_FIELD)),
            ..listed("permissions", permissions, BTreeSet::new())?
        })
    };
    gained.into_iter().filter_map(change).collect()
}

fn replaced(topic: &str, before: &str, after: &str) -> Option<Change> {
    let shown = |text: &str| {
        Some(clip(
            if text.is_empty() { NONE } else { text },
            LONGEST_FIELD,
        ))
    };
    (before != after).then(|| Change {
        topic: topic.into(),
        before: shown(before),
        after: shown(after),
        ..Change::default()
    })
}

fn exchanged(topic: &str, before: BTreeSet<String>, after: BTreeSet<String>) -> Option<Change> {
    listed(topic, &after - &before, &before - &after)
}

fn listed(topic: &str, added: BTreeSet<String>, lost: BTreeSet<String>) -> Option<Change> {
    (!added.is_empty() || !lost.is_empty()).then(|| Change {
        topic: topic.into(),
        added: bounded(&added),
        lost: bounded(&lost),
        ..Change::default()
    })
}

fn bounded(items: &BTreeSet<String>) -> Vec<String> {
    let first = items.iter().take(MOST_ITEMS);
    let rest = (items.len() > MOST_ITEMS).then(|| format!("and {} more", items.len() - MOST_ITEMS));
    first
        .map(|item| clip(item, LONGEST_FIELD))
        .chain(rest)
        .collect()
}
