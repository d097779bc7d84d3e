//! An image with nothing to install: does its program stay up?

use super::bench::{Bench, Ran};
use super::fate::{Fate, Vigil};
use crate::check_id::CheckId;
use crate::context::Context;
use crate::fault::Result;
use crate::policy::Launch;
use crate::proof::given;
use crate::proof::halt::{Halt, halt_if_any};
use crate::proof::image::NodeImage;
use crate::proof::input::{Input, Named};
use crate::proof::phase::{settle_time, short_settling};
use crate::proof::record::Proof;
use crate::proof::scenario::Scenario;
use crate::proof::settings::Settings;
use crate::report::Judgement;

const WORKS: &str = "it stays up or exits with 0, and any health check passes";
const MEND: &str = "Mend the image. If it is meant to need new settings, put them under `proofs.container` in the policy.";
const GIVE_SETTINGS: &str = "If it wants settings, give them with --arg and --env, or under `proofs.container` in the policy. It has no network.";

/// `previous` is read only if the program does not work.
pub async fn prove_program<'i>(
    scenario: &Scenario,
    input: &Input<'i>,
    previous: impl Future<Output = Result<Named<Input<'i>>>>,
    launch: &Launch,
    settings: &Settings,
    context: &Context,
) -> Proof {
    let mut launch = launch.clone();
    let mut proof = Proof::begin(scenario);
    proof
        .record
        .not_authoritative_because
        .extend(short_settling(scenario, settings).map(String::from));
    if !settings.args.is_empty() {
        launch.args.clone_from(&settings.args);
        proof
            .record
            .not_authoritative_because
            .push("it was given --arg".into());
    }
    for companion in &input.images[1..] {
        let gap = format!("running {}", companion.title);
        let judgement = Judgement::unverified(gap, "only the main image is run")
            .remedy("give it to `relproof prove` by itself");
        proof.add(
            CheckId::ProofContainer,
            judgement.of_image(&companion.title),
        );
    }
    let judge = async |bench: &Bench<'_>, image: &NodeImage<'_>, proof: &mut Proof| {
        proof.record.given = Some(given::to_containers([&launch], &settings.env));
        let trial = Trial {
            bench,
            launch: &launch,
            scenario,
            settings,
        };
        trial.judge(image, previous, proof).await
    };
    Bench::prove(
        proof,
        CheckId::ProofContainer,
        input,
        settings,
        context,
        judge,
    )
    .await
}

struct Trial<'a> {
    bench: &'a Bench<'a>,
    launch: &'a Launch,
    scenario: &'a Scenario,
    settings: &'a Settings,
}

impl Trial<'_> {
    async fn judge<'i>(
        &self,
        image: &NodeImage<'_>,
        previous: impl Future<Output = Result<Named<Input<'i>>>>,
        proof: &mut Proof,
    ) -> Result<(), Halt> {
        let Ran {
            ending,
            output,
            time,
        } = self.run(image).await?;
        if ending.is_good() {
            let mut message = format!("the program {ending}");
            if ending == Fate::StayedUp {
                let seconds = time.as_secs() as f64;
                proof.record.watched_seconds = Some(seconds);
                message += &format!(" for {seconds:.0} s");
            }
            proof.pass(CheckId::ProofContainer, message);
            return Ok(());
        }
        halt_if_any(ending.excuse(&self.bench.context.limits))?;

        // Many a sound program exits for want of settings. Only its predecessor can tell.
        let judgement = match self.run_previous(previous).await {
            Ok((name, fate)) if fate.is_good() => Judgement::failed(format!(
                "the program does not work, where that of {name} {fate}"
            )),
            Ok((name, _)) => Judgement::unknown(format!(
                "the program does not work here, and nor does that of {name}"
            )),
            Err(fault) => {
                let why = fault.message;
                Judgement::unknown(format!(
                    "the program does not work here, and has nothing to be compared with: {why}"
                ))
            }
        };
        let found = self.bench.show(&format!("it {ending}"), &output);
        Err(judgement
            .contrast(WORKS, found)
            .remedy_if_failed(MEND)
            .remedy(GIVE_SETTINGS)
            .into())
    }

    async fn run_previous<'i>(
        &self,
        previous: impl Future<Output = Result<Named<Input<'i>>>>,
    ) -> Result<(String, Fate)> {
        let Named { name, release } = previous.await?;
        let run = async { self.run(&self.bench.choose(&release)?).await };
        let ran = run.await.map_err(|fault| fault.about(&name))?;
        Ok((name, ran.ending))
    }

    async fn run(&self, image: &NodeImage<'_>) -> Result<Ran<Fate>> {
        let image = self.bench.load(image).await?;
        let _shown = self.bench.context.progress.step("running the container");
        let settle = settle_time(self.scenario, self.settings);
        let mut vigil = Vigil::new(settle, image.health_patience, self.scenario.ready_within());
        self.bench
            .run(&image, self.launch, |state, elapsed| {
                vigil.fate(&state, elapsed)
            })
            .await
    }
}
