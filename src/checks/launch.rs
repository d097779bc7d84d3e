//! How a pod has the runtime start an image.

use crate::kubernetes::Container;
use crate::oci::Process;
use crate::start::{Capabilities, Identity, Launch};

/// Variables that refer to each other can double a word's length at each step.
const LONGEST_EXPANSION: usize = 1 << 16;

pub fn launch(container: &Container, process: &Process) -> Launch {
    let mut launch = Launch::of_image(process);
    let args = expand_all(&container.args, container);
    if !container.command.is_empty() {
        launch.argv = [expand_all(&container.command, container), args].concat();
    } else if !args.is_empty() {
        launch.argv = process
            .entrypoint
            .iter()
            .cloned()
            .map(Some)
            .chain(args)
            .collect();
    }
    let variables = container.env.iter().map(|(name, value)| {
        let value = value.as_ref().and_then(|value| expand(value, container));
        (name.clone(), value)
    });
    launch.env.extend(variables);
    launch.folder = container.working_dir.clone().unwrap_or(launch.folder);
    launch.identity = identity(container, launch.identity);
    launch.mounts.clone_from(&container.mounts);
    launch.capabilities = Some(if container.is_privileged {
        Capabilities::ALL
    } else {
        Capabilities::of(
            &container.added_capabilities,
            &container.dropped_capabilities,
        )
    });
    launch
}

/// The kubelet is told only the image's user, so the group in `USER` never reaches a pod.
fn identity(container: &Container, of_image: Identity) -> Identity {
    let user = container.run_as_user.map(|uid| uid.to_string());
    Identity {
        user: user.unwrap_or(of_image.user),
        group: container.run_as_group.map(|gid| gid.to_string()),
        joins_listed_groups: !container.has_strict_groups,
        more_groups: container.more_groups.clone(),
    }
}

pub fn expand_all(words: &[String], container: &Container) -> Vec<Option<String>> {
    words.iter().map(|word| expand(word, container)).collect()
}

/// Fills in `$(NAME)` from the container's own variables. `None` if that takes a value which is
/// known only at run time.
fn expand(word: &str, container: &Container) -> Option<String> {
    let mut word = word.to_owned();
    for (name, value) in container.env.iter().rev() {
        let reference = format!("$({name})");
        if word.contains(&reference) {
            word = word.replace(&reference, value.as_ref()?);
            if word.len() >= LONGEST_EXPANSION {
                return None;
            }
        }
    }
    (!word.starts_with("$(")).then_some(word)
}
