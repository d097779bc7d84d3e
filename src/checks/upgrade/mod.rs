//! The release does not break those who run the one before.

mod crds;
mod images;
mod objects;
mod previous;

use super::record::{Check, Run};
use crate::check_id::CheckId;

pub const CHECKS: &[Check] = &[
    Check {
        id: CheckId::UpgradePrevious,
        title: "The previous release can be read",
        about: "That is the one of `--previous`, or else the highest published version below this \
                one, of the same flavour, with its own packages. What cannot be read is unknown if \
                `--previous` asked for it, and is otherwise listed as not verified.",
        blind: "Older releases, which users may also upgrade from, and whether the previous one \
                was sound.",
        gap: None,
        run: Run::Once(previous::read),
    },
    Check {
        id: CheckId::UpgradeImmutable,
        title: "The upgrade changes no field that cannot change",
        about: "Such as a selector, a claim template, a Job's pods, a `roleRef` or a CRD's stored \
                version. It only warns where the version announces a break: a new major, or a new \
                minor below 1.0. Hooks, defaults that are spelt out, and values that a chart makes \
                up at random are no change.",
        blind: "Bare Pods, PersistentVolumes, fields of custom objects, and what users' own values \
                or admission webhooks change. A Job whose name may have the revision or the time \
                in it. A larger claim, which only some clusters refuse. Other leftovers than \
                `rollingUpdate` that clash with the new object, as when a headless Service gets \
                its first selector. It only warns of a template that uses `lookup`.",
        gap: None,
        run: Run::Once(objects::immutable),
    },
    Check {
        id: CheckId::UpgradeSelector,
        title: "No selector or claim template holds the version",
        about: "Neither can change, so every upgrade would be refused. It needs no previous \
                release. A workload whose name has the version too is replaced, and is sound.",
        blind: "A subchart's version, and a version in another form, such as a commit or a \
                checksum. With no previous release, a constant that equals the version is taken \
                for it.",
        gap: None,
        run: Run::Once(objects::versioned),
    },
    Check {
        id: CheckId::UpgradeCrds,
        title: "The CRDs still take what they took",
        about: "Warns of a lost kind, version or field, a new required field with no default, a \
                changed type, and a narrower enum or bound. A cluster accepts all of these, and \
                then drops or refuses users' data.",
        blind: "Patterns, CEL rules and defaults, and what is lost between two versions of one \
                kind, which a conversion webhook may make up for. CRDs that a program applies.",
        gap: None,
        run: Run::Once(crds::schemas),
    },
    Check {
        id: CheckId::UpgradeCrdFiles,
        title: "Nothing under `crds/` is new or changed",
        about: "Helm applies those files at the first install and never again, so it warns. A new \
                description or annotation is no change.",
        blind: "Whether the chart, or its users' tools, apply them in another way.",
        gap: None,
        run: Run::Once(crds::files),
    },
    Check {
        id: CheckId::UpgradeValues,
        title: "The chart renders with the previous chart's defaults",
        about: "`helm upgrade --reuse-values` renders it so, with none of its new defaults. It \
                only warns, since other ways to upgrade are not affected.",
        blind: "Objects that come out wrong, and keys of users' values that the chart now ignores.",
        gap: None,
        run: Run::Once(objects::values),
    },
    Check {
        id: CheckId::UpgradePlatforms,
        title: "No platform is lost",
        about: "Warns where nodes that ran the previous image have none to run now.",
        blind: "Images that are only found in the packages, as with each check below. Windows' \
                versions.",
        gap: None,
        run: Run::Once(images::platforms),
    },
    Check {
        id: CheckId::UpgradeCommand,
        title: "The image still has a command",
        about: "Warns where the previous image started a program, and this one starts nothing or \
                only a shell's prompt, or where the Cmd that named the program is gone.",
        blind: "Options that a new command no longer takes. As with each check below, all \
                platforms but one: linux/amd64 if both have it, or else the first that both have.",
        gap: None,
        run: Run::Once(images::command),
    },
    Check {
        id: CheckId::UpgradeUser,
        title: "The user has not become root",
        about: "It warns. A pod with `runAsNonRoot` would no longer start.",
        blind: "Another name for user 0, and a program that drops its privileges by itself.",
        gap: None,
        run: Run::Once(images::user),
    },
    Check {
        id: CheckId::UpgradeData,
        title: "Root certificates and time zones are not lost",
        about: "Warns where the previous image had them in a place that Go or the C libraries \
                look in, and this one has them in none.",
        blind: "Whether the program uses them, or has them built in. Java's own stores.",
        gap: None,
        run: Run::Once(images::data),
    },
    Check {
        id: CheckId::UpgradeSize,
        title: "The image has not grown out of all measure",
        about: "Warns where its files take three times the room that they did, and 20 MB more.",
        blind: "Growth that is spread over many releases.",
        gap: None,
        run: Run::Once(images::size),
    },
];
