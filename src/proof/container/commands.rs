//! The policy's commands, each in a container of the image.

use humantime::format_duration;
use tokio::time::Instant;

use super::bench::{Bench, Ran};
use super::docker::Image;
use super::fate::Fate;
use crate::check_id::CheckId;
use crate::context::Context;
use crate::fault::Result;
use crate::oci::Digest;
use crate::policy::{ImageCommand, Placeholders};
use crate::proof::given;
use crate::proof::halt::Halt;
use crate::proof::image::NodeImage;
use crate::proof::input::Input;
use crate::proof::record::Proof;
use crate::proof::settings::Settings;
use crate::proof::timing::seconds_since;
use crate::report::{Judgement, StepRecord};

/// What a report calls this proof.
pub const COMMANDS: &str = "the policy's commands";

/// Over what they must print for this release. The policy's own digest covers the rest.
pub fn commands_digest(commands: &[ImageCommand], placeholders: Placeholders) -> Result<Digest> {
    let texts = commands
        .iter()
        .map(|command| expected_text(command, placeholders));
    let texts = texts.collect::<Result<Vec<_>>>()?;
    Ok(Digest::of(
        serde_json::json!({"commands": texts})
            .to_string()
            .as_bytes(),
    ))
}

fn expected_text(command: &ImageCommand, placeholders: Placeholders) -> Result<Option<String>> {
    command
        .prints
        .as_ref()
        .map(|text| text.fill(placeholders))
        .transpose()
}

/// All are run, even after one has failed.
pub async fn prove_commands(
    commands: &[ImageCommand],
    placeholders: Placeholders<'_>,
    input: &Input<'_>,
    settings: &Settings,
    context: &Context,
) -> Proof {
    let mut proof = Proof::default();
    proof.record.scenario = COMMANDS.into();
    proof.record.total_steps = commands.len();
    let run_all = async |bench: &Bench<'_>, image: &NodeImage<'_>, proof: &mut Proof| {
        proof.record.scenario_digest = commands_digest(commands, placeholders)?.to_string();
        let launches = commands.iter().map(|command| &command.launch);
        proof.record.given = Some(given::to_containers(launches, &settings.env));
        let image = bench.load(image).await?;
        for command in commands {
            let (name, began) = (title(command), Instant::now());
            let _shown = context.progress.step(&name);
            let expected = expected_text(command, placeholders)?;
            let judgement = judge(command, expected, &image, bench).await?.about(&name);
            proof.record.steps.push(StepRecord {
                name,
                outcome: judgement.outcome,
                seconds: seconds_since(began),
            });
            proof.add(CheckId::ProofCommands, judgement);
        }
        Ok::<_, Halt>(())
    };
    Bench::prove(
        proof,
        CheckId::ProofCommands,
        input,
        settings,
        context,
        run_all,
    )
    .await
}

fn title(command: &ImageCommand) -> String {
    let launch = &command.launch;
    let words: Vec<&str> = launch
        .entrypoint
        .iter()
        .chain(&launch.args)
        .map(String::as_str)
        .collect();
    if words.is_empty() {
        return "the image's own command".into();
    }
    format!("`{}`", words.join(" "))
}

async fn judge(
    command: &ImageCommand,
    expected: Option<String>,
    image: &Image,
    bench: &Bench<'_>,
) -> Result<Judgement> {
    let fate = |state, elapsed| {
        Fate::of_ended(&state).or((elapsed > command.within).then_some(Fate::StayedUp))
    };
    let Ran { ending, output, .. } = bench.run(image, &command.launch, fate).await?;
    if let Some(excuse) = ending.excuse(&bench.context.limits) {
        return Ok(excuse);
    }
    let found = bench.show(&format!("it {ending}"), &output);
    let failure = |message: String| Judgement::failed(message).contrast("it exits with 0", &found);
    Ok(match (ending, expected) {
        (Fate::Exited(0), None) => Judgement::passed("it exits with 0"),
        (Fate::Exited(0), Some(text)) if prints(&output, &text) => {
            Judgement::passed(format!("it prints `{text}`"))
        }
        (Fate::Exited(0), Some(text)) => {
            Judgement::failed("it prints something else").contrast(text, bench.show("", &output))
        }
        (Fate::StayedUp, _) => {
            let within = format_duration(command.within);
            failure(format!("it does not end within {within}"))
                .remedy("If it needs longer, give it a `within`.")
        }
        _ => failure("it fails".into()),
    })
}

/// A version at either end of the text must end there: 1.4.0 is not in 11.4.0, or in 1.4.0-dev.
fn prints(output: &str, text: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let is_alphanumeric = |c: char| c.is_ascii_alphanumeric();
    let last_word = text.rsplit(' ').next().unwrap_or_default();
    let ends_with_version =
        last_word.contains('.') && last_word.contains(is_digit) && text.ends_with(is_alphanumeric);
    output.match_indices(text).any(|(start, _)| {
        let (before, after) = (&output[..start], &output[start + text.len()..]);
        let goes_back = before
            .strip_suffix('.')
            .unwrap_or(before)
            .ends_with(is_digit);
        let goes_on = after
            .strip_prefix(['.', '-'])
            .unwrap_or(after)
            .starts_with(is_alphanumeric);
        !(text.starts_with(is_digit) && goes_back || ends_with_version && goes_on)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_printed_only_if_it_is_whole() {
        for output in [
            "1.4.0",
            "app v1.4.0 (abc)",
            "is 1.4.0.\n",
            "1.4.0+abc",
            "app-1.4.0,",
            "11.4.0 1.4.0",
        ] {
            assert!(prints(output, "1.4.0"), "{output}");
        }
        for output in [
            "11.4.0",
            "0.1.4.0",
            "1.4.01",
            "1.4.0.1",
            "1.4.0-dev",
            "1.4.0rc1",
            "1.4",
        ] {
            assert!(!prints(output, "1.4.0"), "{output}");
        }
        assert!(prints("Usages: app", "Usage"));
    }
}
