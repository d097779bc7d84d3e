//! The rendered chart or bundle deploys this image, in a way that will start.

use std::collections::BTreeMap;

use super::{Case, Check, start, unless_any};
use crate::check_id::CheckId;
use crate::fault::{Blame, Fault};
use crate::kubernetes::{Container, Workloads};
use crate::oci::{Digest, Process, Reference};
use crate::release::{Contents, PlatformImage, Rendering};
use crate::report::Judgement;
use crate::start::{Capabilities, Identity, Launch};
use crate::text::{clip, count, list};
use crate::version;

pub const CHECKS: &[Check] = &[
    Check {
        id: CheckId::WorkloadRender,
        title: "The chart or bundle renders",
        about: "`helm template` runs with the defaults and each named set of values, and `kubectl kustomize` on each \
                overlay. Without the program, or for a chart that needs values which were not given, it is unknown.",
        blind: "Whether an API server accepts the objects, and anything that uses `lookup`.",
        gap: "",
        run: Some(render),
    },
    Check {
        id: CheckId::WorkloadImage,
        title: "It deploys the very digest being verified",
        about: "Every container of this image, in any workload, hook or init container, resolves to the digest. The \
                name given with `--as` counts as that digest, and so does the tag under test.",
        blind: "Image names inside arguments, variables or ConfigMaps.",
        gap: "",
        run: Some(image),
    },
    Check {
        id: CheckId::WorkloadOtherImages,
        title: "Every other image exists and covers the platforms",
        about: "Those are the required platforms, or else the release's own, less any that the pod's node selector or \
                affinity rules out.",
        blind: "What those images hold. Verify each on its own.",
        gap: "",
        run: Some(other_images),
    },
    Check {
        id: CheckId::WorkloadStart,
        title: "Each container of this image will start as its pod runs it",
        about: "The start chain is followed for its `command`, exec probes and hooks, under its security context: \
                `runAsNonRoot`, `runAsUser`, groups, and file capabilities that the pod drops. A path that a volume \
                supplies is not missing.",
        blind: "What admission webhooks change, `envFrom`, and what volumes hold.",
        gap: "",
        run: Some(starts),
    },
];

/// How a reference in the manifests stands to the release.
enum Kinship<'a> {
    Same,
    /// The image's own repository, at something else.
    Stale(&'a Digest),
    /// The image's own repository, at something that could not be read.
    Unread(&'a Fault),
    Other,
}

fn kinship<'a>(case: &'a Case, reference: &'a Reference) -> Kinship<'a> {
    let is_own = case.rules.own_names.contains(&reference.name);
    let resolved = case
        .release
        .named_images
        .get(reference)
        .map(|named| named.as_ref().map(|named| &named.digest));
    match resolved.or(reference.digest.as_ref().map(Ok)) {
        _ if case.rules.aliases.contains(reference) => Kinship::Same,
        Some(Ok(digest)) if Some(digest) == case.release.digest() => Kinship::Same,
        // With one platform, its manifest is as good as the index around it.
        Some(Ok(digest)) if matches!(&case.release.images[..], [only] if only.entry.digest == *digest) => {
            Kinship::Same
        }
        Some(Ok(digest)) if is_own => Kinship::Stale(digest),
        Some(Err(fault)) if is_own => Kinship::Unread(fault),
        _ => Kinship::Other,
    }
}

fn rendered<'a>(case: &'a Case) -> impl Iterator<Item = (&'a Rendering, &'a Workloads)> {
    case.release
        .renderings
        .iter()
        .filter_map(|rendering| Some((rendering, rendering.workloads.as_ref().ok()?.as_ref()?)))
}

/// Each container with a well-formed image, and where it is.
fn containers<'a>(case: &'a Case) -> impl Iterator<Item = (Reference, &'a Container, String)> {
    rendered(case).flat_map(|(rendering, workloads)| {
        let place = |container: &Container| {
            format!("{} in {}", clip(&container.place, 200), rendering.name)
        };
        workloads.containers.iter().filter_map(move |container| {
            Some((container.image.parse().ok()?, container, place(container)))
        })
    })
}

/// The faults that kept something from being rendered.
fn unrendered<'a>(case: &'a Case) -> impl Iterator<Item = Fault> + 'a {
    let release = case.release;
    let packages = [
        release
            .chart
            .as_ref()
            .and_then(|chart| chart.as_ref().err()),
        release
            .bundle
            .as_ref()
            .and_then(|bundle| bundle.as_ref().err()),
    ];
    let renderings = release.renderings.iter().filter_map(|rendering| {
        Some(
            rendering
                .workloads
                .as_ref()
                .err()?
                .clone()
                .about(format!("rendering {}", rendering.name)),
        )
    });
    packages
        .into_iter()
        .flatten()
        .map(|fault| fault.clone().blameless())
        .chain(renderings)
}

fn with_manifests(case: &Case, judge: impl FnOnce() -> Vec<Judgement>) -> Vec<Judgement> {
    let unread = unrendered(case).map(|fault| Judgement::unread(&fault));
    let judged = if rendered(case).next().is_some() && case.release.root.is_ok() {
        judge()
    } else {
        Vec::new()
    };
    unless_any(
        unread.chain(judged),
        Judgement::skipped("there are no manifests to check"),
    )
}

fn render(case: &Case) -> Vec<Judgement> {
    let failed = unrendered(case).map(|fault| {
        Judgement::of_fault(&fault).remedy_if_failed("Mend it, and publish it under a new version.")
    });
    let passed = rendered(case).map(|(rendering, workloads)| {
        Judgement::passed(format!(
            "{} renders {}",
            rendering.name,
            count(workloads.containers.len(), "container")
        ))
    });
    unless_any(
        failed.chain(passed),
        Judgement::skipped("there is nothing to render"),
    )
}

fn image(case: &Case) -> Vec<Judgement> {
    with_manifests(case, || {
        let mentions = rendered(case).flat_map(|(rendering, workloads)| {
            workloads.mentions.iter().filter_map(|(image, owner)| {
                Some((
                    image.parse().ok()?,
                    format!("{owner} in {}", rendering.name),
                ))
            })
        });
        let mut first_places: BTreeMap<Reference, String> = BTreeMap::new();
        for (reference, place) in containers(case)
            .map(|(reference, _, place)| (reference, place))
            .chain(mentions)
        {
            first_places.entry(reference).or_insert(place);
        }
        let malformed = rendered(case)
            .flat_map(|(_, workloads)| &workloads.containers)
            .filter_map(|container| {
                let why = container.image.parse::<Reference>().err()?;
                Some(
                    Judgement::failed(format!("{}: {why}", container.place))
                        .remedy("Give it an image, with a tag or a digest."),
                )
            });
        let own = first_places
            .iter()
            .filter_map(|(reference, place)| own_image(case, reference, place));
        let absent = [true, false]
            .into_iter()
            .filter_map(|is_chart| undeployed(case, is_chart));
        own.chain(malformed).chain(absent).collect()
    })
}

fn own_image(case: &Case, reference: &Reference, place: &str) -> Option<Judgement> {
    let verified = list(case.release.digest());
    let spelt = reference.tag.as_deref().unwrap_or_default();
    let tags = || {
        case.rules
            .aliases
            .iter()
            .filter_map(|alias| alias.tag.as_deref())
    };
    let remedy = match (tags().find(|tag| version::same(tag, spelt)), tags().next()) {
        (Some(tag), _) if tag != spelt => {
            format!("The tag that exists is {tag}: the manifests spell it {spelt}.")
        }
        _ if !case.rules.asserted.final_names.is_empty() => {
            "Have the manifests name the release's version, and give that tag with --as or --to."
                .into()
        }
        (_, Some(tag)) => {
            format!(
                "Have the manifests name the tag {tag}. If this is a candidate, give its final name with --as."
            )
        }
        _ => "Have the manifests name this digest, or give the image's name with --as.".into(),
    };
    Some(match kinship(case, reference) {
        Kinship::Other => return None,
        Kinship::Same if is_candidates_name(case, reference) => {
            Judgement::warned(format!("{place} runs {reference}, the candidate's own name"))
                .remedy("Have the manifests name the final tag: a candidate's may be private, moved or cleaned away.")
        }
        Kinship::Same => Judgement::passed(format!("{place} runs {reference}, the verified digest")),
        Kinship::Stale(digest) => Judgement::failed(format!("{place} runs {reference}, which is not this release"))
            .contrast(verified, digest)
            .remedy(remedy),
        Kinship::Unread(fault) if fault.blame == Blame::Missing => {
            Judgement::failed(format!("{place} runs {reference}, which does not exist"))
                .contrast(verified, "no such tag")
                .remedy(remedy)
        }
        Kinship::Unread(fault) => Judgement::of_fault(&fault.clone().about(reference)),
    })
}

fn is_candidates_name(case: &Case, reference: &Reference) -> bool {
    let (finals, source) = (&case.rules.asserted.final_names, &case.release.source);
    let is_own_version = reference
        .tag
        .as_deref()
        .zip(case.release.version.as_ref())
        .is_some_and(|(tag, claim)| version::same(tag, &claim.value));
    let is_source =
        source.name().as_ref() == Some(&reference.name) && source.tag() == reference.tag;
    is_source && !finals.is_empty() && !finals.contains(reference) && !is_own_version
}

/// One set of values may switch the workload off, but some rendering of a chart or bundle has to deploy the image.
fn undeployed(case: &Case, is_chart: bool) -> Option<Judgement> {
    let all: Vec<&Workloads> = rendered(case)
        .filter(|(rendering, _)| rendering.is_chart == is_chart)
        .map(|(_, workloads)| workloads)
        .collect();
    let images = all.iter().flat_map(|workloads| {
        workloads
            .containers
            .iter()
            .map(|container| &container.image)
            .chain(workloads.mentions.iter().map(|(image, _)| image))
    });
    let references: std::collections::BTreeSet<Reference> =
        images.filter_map(|image| image.parse().ok()).collect();
    let is_whole = case
        .release
        .renderings
        .iter()
        .all(|rendering| rendering.is_chart != is_chart || rendering.workloads.is_ok());
    if all.is_empty()
        || !is_whole
        || references
            .iter()
            .any(|reference| !matches!(kinship(case, reference), Kinship::Other))
    {
        return None;
    }
    let what = if is_chart {
        "the chart"
    } else {
        "the kustomize bundle"
    };
    let remedy = "If it names the image by another repository or tag, give that name with --as. If it needs values to deploy it, give --values.";
    let mut lookups = references
        .iter()
        .filter_map(|reference| case.release.named_images.get(reference)?.as_ref().err());
    let is_doubtful =
        case.rules.own_names.is_empty() || lookups.any(|fault| fault.blame == Blame::Unknown);
    let finding = match is_doubtful {
        true => Judgement::unknown(format!("cannot tell whether {what} deploys this image")),
        false => Judgement::failed(format!("{what} does not deploy this image")),
    };
    Some(
        finding
            .contrast(
                &case.release.source,
                if references.is_empty() {
                    "no container".into()
                } else {
                    list(references)
                },
            )
            .remedy(remedy),
    )
}

fn other_images(case: &Case) -> Vec<Judgement> {
    with_manifests(case, || {
        let own: Vec<_> = case
            .release
            .images
            .iter()
            .map(|image| image.platform.clone())
            .filter(|platform| platform.is_linux())
            .collect();
        let required = if case.rules.platforms.is_empty() {
            &own
        } else {
            &case.rules.platforms
        };
        let mut findings: BTreeMap<Reference, Judgement> = BTreeMap::new();
        for (reference, container, place) in containers(case)
            .filter(|(reference, ..)| matches!(kinship(case, reference), Kinship::Other))
        {
            let finding = match case.release.named_images.get(&reference) {
                None => continue,
                Some(Err(fault)) => Judgement::of_fault(&fault.clone().about(format!("{reference}, which {place} runs")))
                    .remedy_if_failed("Name an image that exists."),
                Some(Ok(named)) => match list(required.iter().filter(|platform| {
                    container.may_run_on(platform) && !named.platforms.iter().any(|image| platform.runs(image))
                })) {
                    none if none.is_empty() => Judgement::passed(format!("{reference} exists and covers the platforms")),
                    missing => Judgement::failed(format!("{reference}, which {place} runs, has no image for {missing}"))
                        .contrast(list(required), list(&named.platforms))
                        .remedy("Use an image that has those platforms, or confine the pod with a nodeSelector."),
                },
            };
            if findings
                .get(&reference)
                .is_none_or(|known| known.outcome < finding.outcome)
            {
                findings.insert(reference, finding);
            }
        }
        unless_any(
            findings.into_values(),
            Judgement::skipped("the manifests name no other image"),
        )
    })
}

fn starts(case: &Case) -> Vec<Judgement> {
    with_manifests(case, || {
        let own: Vec<_> = containers(case)
            .filter(|(reference, ..)| matches!(kinship(case, reference), Kinship::Same))
            .collect();
        let homeless = own.iter().filter(|(_, container, _)| {
            !case
                .release
                .images
                .iter()
                .any(|image| container.may_run_on(&image.platform))
        });
        let homeless = homeless.map(|(.., place)| {
            Judgement::failed(format!(
                "{place} is confined to nodes that the release has no image for"
            ))
            .remedy("Add that platform, or change the pod's nodeSelector or affinity.")
        });
        let on_platforms = case.each_contents(|image, contents| {
            let (Ok(config), mut findings) = (&image.config, Vec::<Judgement>::new()) else {
                return Vec::new();
            };
            let here: Vec<_> = own
                .iter()
                .filter(|(_, container, _)| container.may_run_on(&image.platform))
                .collect();
            for finding in here.iter().flat_map(|(_, container, _)| {
                container_problems(container, &config.process, image, contents)
            }) {
                findings.extend(Some(finding).filter(|finding| !findings.contains(finding)));
            }
            unless_any(
                findings,
                start::passed_if(
                    !here.is_empty(),
                    format!(
                        "nothing in the pods stops {} from starting",
                        count(here.len(), "container")
                    ),
                ),
            )
        });
        homeless.chain(on_platforms).collect()
    })
}

fn container_problems(
    container: &Container,
    process: &Process,
    image: &PlatformImage,
    contents: &Contents,
) -> Vec<Judgement> {
    let main = launch(container, process);
    let actions = container.actions.iter().map(|(name, command)| {
        // The kubelet fills variables into a probe's command, and not into a hook's.
        let argv = command.iter().map(|word| {
            if name.ends_with("probe") {
                expand(word, container)
            } else {
                Some(word.clone())
            }
        });
        (
            format!("the {name} of {}", container.place),
            Launch {
                argv: argv.collect(),
                ..main.clone()
            },
        )
    });
    let known = |problem: &crate::start::Problem| {
        contents
            .chains
            .iter()
            .any(|chain| chain.problems.contains(problem))
    };
    let problems = [(container.place.clone(), main.clone())]
        .into_iter()
        .chain(actions)
        .flat_map(|(place, launch)| {
            let problems = launch
                .follow(&contents.rootfs, &image.platform)
                .problems
                .into_iter()
                .filter(|problem| !known(problem));
            problems.map(move |problem| {
                start::finding(
                    &crate::start::Problem {
                        message: format!("{place}: {}", problem.message),
                        ..problem
                    },
                    image,
                )
            })
        });
    let no_command = main.argv.is_empty().then(|| {
        Judgement::failed(format!(
            "{} has no command, and neither has the image",
            container.place
        ))
        .remedy("Set `command`, or give the image an entrypoint.")
    });
    non_root(container, process)
        .into_iter()
        .chain(no_command)
        .chain(problems)
        .collect()
}

fn launch(container: &Container, process: &Process) -> Launch {
    let mut launch = Launch::of_image(process);
    let words = |words: &[String]| {
        words
            .iter()
            .map(|word| expand(word, container))
            .collect::<Vec<_>>()
    };
    match (&container.command[..], &container.args[..]) {
        ([], []) => {}
        ([], args) => {
            launch.argv = process
                .entrypoint
                .iter()
                .cloned()
                .map(Some)
                .chain(words(args))
                .collect()
        }
        (command, args) => launch.argv = [words(command), words(args)].concat(),
    }
    launch.env.extend(container.env.iter().map(|(name, value)| {
        (
            name.clone(),
            value.as_ref().and_then(|value| expand(value, container)),
        )
    }));
    launch.folder = container.working_dir.clone().unwrap_or(launch.folder);
    launch.identity = Identity {
        uid: container.run_as_user,
        gid: container.run_as_group,
        more_groups: container.more_groups.clone(),
        ..launch.identity
    };
    launch.mounts.clone_from(&container.mounts);
    let asked = Capabilities::of(
        &container.added_capabilities,
        &container.dropped_capabilities,
    );
    launch.capabilities = Some(if container.is_privileged {
        Capabilities::ALL
    } else {
        asked
    });
    launch
}

/// Fills in `$(NAME)` from the container's own variables. `None` if that takes a value known only at run time.
fn expand(word: &str, container: &Container) -> Option<String> {
    container
        .env
        .iter()
        .rev()
        .try_fold(word.to_owned(), |word, (name, value)| {
            let reference = format!("$({name})");
            if word.contains(&reference) {
                Some(word.replace(&reference, value.as_ref()?)).filter(|word| word.len() < 1 << 16)
            } else {
                Some(word)
            }
        })
        .filter(|word| !word.starts_with("$("))
}

/// The kubelet's own test, which never reads `/etc/passwd`.
fn non_root(container: &Container, process: &Process) -> Option<Judgement> {
    let user = process.user.split(':').next().unwrap_or_default();
    let found = match (container.run_as_user, user.parse::<u32>()) {
        _ if !container.run_as_non_root => return None,
        (Some(0), _) => "runAsUser is 0".to_owned(),
        (Some(_), _) | (None, Ok(1..)) => return None,
        (None, _) if user.is_empty() || user == "0" => "the image runs as root".to_owned(),
        (None, _) => format!("the image's user is the name {}", clip(user, 100)),
    };
    let finding = Judgement::failed(format!(
        "{} sets runAsNonRoot, but {found}, so the kubelet refuses to start it",
        container.place
    ));
    Some(
        finding
            .contrast("a user given as a number other than 0", found)
            .remedy("Write USER as a number in the Dockerfile, or set runAsUser."),
    )
}
