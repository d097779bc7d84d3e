//! Random changes to sound objects, on which relproof must agree with an API server's strict dry
//! run: it fails nothing that the server takes, and passes nothing that it claims to check.
//!
//! `RELPROOF_SEEDS=FIRST..END` chooses the changes.

mod changes;
mod cluster;

use fastrand::Rng;

use self::cluster::{Answer, Cluster};
use crate::objects::judge;
use crate::support::*;
use crate::upgrade::upgrade;

/// What a server says of the faults in a built-in kind that relproof claims to find.
const CLAIMED: &str = "unknown field|cannot unmarshal|cannot be handled|quantities must match|\
                       illegal base64|no matches for kind|`selector` does not match|\
                       volumeMounts\\[\\d+\\].name: Not found";

/// What it says where no immutable field changes, and what the earlier object leaves behind clashes
/// with the new one: the IP families of a headless Service that had no selector, the `emptyDir` of
/// a volume that had no source, and the null of a custom object's emptied map.
const LEFTOVERS: [&str; 3] = [
    "not configured for dual-stack",
    "more than 1 volume type",
    r#"must be of type object: "null""#,
];

#[derive(Debug, PartialEq)]
enum Trial {
    BothTake,
    BothRefuse,
    /// It turns on a rule that relproof leaves to the cluster, or that a dry run does not apply.
    Unclaimed,
    Disagreement(String),
}

impl Trial {
    fn of(answer: &Answer, ran: &Ran, objects: &[&Value]) -> Self {
        match (answer, ran.status) {
            (Ok(()), 0) => Self::BothTake,
            (Err(_), 1) => Self::BothRefuse,
            _ => Self::Disagreement(format!(
                "{}the server said {answer:?}\nrelproof gave {}",
                String::from_iter(objects.iter().map(|object| format!("{object}\n"))),
                ran.summary()
            )),
        }
    }
}

fn sound_objects(name: &str) -> Vec<Value> {
    serde_saphyr::from_str(&include_str!("sound.yaml").replace("NAME", name)).unwrap()
}

fn shipped_crd() -> Value {
    let is_crd = |object: &Value| object["kind"] == "CustomResourceDefinition";
    sound_objects("shipped").into_iter().find(is_crd).unwrap()
}

/// An object that has more in it is chosen more often.
fn any_sound_object(rng: &mut Rng, seed: u64) -> Value {
    let objects = sound_objects(&format!("seed-{seed}"));
    let rivals = [(); 2].map(|()| rng.choice(&objects).unwrap());
    let larger = rivals.into_iter().max_by_key(|it| it.to_string().len());
    larger.unwrap().clone()
}

fn try_object(cluster: &Cluster, seed: u64) -> Trial {
    let rng = &mut Rng::with_seed(seed);
    let sound = any_sound_object(rng, seed);
    let object = changes::slip(rng, sound);
    let answer = cluster.would_create(&object);
    let ran = judge(&[shipped_crd(), object.clone()]);
    let is_unclaimed = match &answer {
        // The server takes a probe of no port, and the pod is then never ready.
        Ok(()) => ran.stdout.contains("the container has no such port"),
        Err(said) => {
            let is_about_widget = object["kind"] == "Widget" && !said.contains("metadata.");
            let is_claimed = regex_lite::Regex::new(CLAIMED).unwrap().is_match(said);
            ran.status == 0 && !is_about_widget && !is_claimed
        }
    };
    if is_unclaimed {
        return Trial::Unclaimed;
    }
    Trial::of(&answer, &ran, &[&object])
}

fn try_pair(cluster: &Cluster, seed: u64) -> Trial {
    let rng = &mut Rng::with_seed(seed);
    let sound = any_sound_object(rng, seed);
    let mut any_release = || loop {
        let revisions = 0..rng.usize(..3);
        let object = revisions.fold(sound.clone(), |object, _| changes::revise(rng, object));
        let is_alone_sound = || judge(std::slice::from_ref(&object)).status == 0;
        if object == sound || cluster.would_create(&object).is_ok() && is_alone_sound() {
            return object;
        }
    };
    let (before, after) = (any_release(), any_release());
    cluster.create(&before).unwrap();
    let answer = cluster.would_update(&after);
    cluster.delete(&before);
    let ran = upgrade(std::slice::from_ref(&before), std::slice::from_ref(&after));
    let is_leftover = |said: &String| LEFTOVERS.iter().any(|words| said.contains(words));
    let is_over_leftover = answer.as_ref().is_err_and(is_leftover);
    if ran.status == 0 && (is_over_leftover || is_up_to_the_storage(&before, &after)) {
        return Trial::Unclaimed;
    }
    Trial::of(&answer, &ran, &[&before, &after])
}

/// Whether a claim may grow, and which class it gets by default, differ from cluster to cluster.
fn is_up_to_the_storage(before: &Value, after: &Value) -> bool {
    let (old, new) = (&before["spec"], &after["spec"]);
    let is_resized = old["resources"] != new["resources"];
    before["kind"] == "PersistentVolumeClaim" && (is_resized || old["storageClassName"].is_null())
}

/// Prints how the trials went, and gives the disagreements.
fn run(what: &str, trial: impl Fn(u64) -> Trial) -> Vec<String> {
    let trials: Vec<(u64, Trial)> = seeds(0..100).map(|seed| (seed, trial(seed))).collect();
    let count = |kind: Trial| trials.iter().filter(|(_, trial)| *trial == kind).count();
    let (taken, refused) = (count(Trial::BothTake), count(Trial::BothRefuse));
    let unclaimed = count(Trial::Unclaimed);
    eprintln!("{what}: both take {taken}, both refuse {refused}, {unclaimed} are not claimed");
    assert!(
        taken > 0 && refused > 0,
        "the {what} must include both kinds"
    );
    let described = trials.into_iter().filter_map(|(seed, trial)| match trial {
        Trial::Disagreement(told) => Some(format!("{what}, seed {seed}:\n{told}")),
        _ => None,
    });
    described.collect()
}

#[test]
#[ignore = "needs Docker, Kind and kubectl"]
fn objects_and_their_upgrades_agree_with_a_dry_run() {
    let cluster = Cluster::start();
    cluster.create(&shipped_crd()).unwrap();
    for object in sound_objects("sound") {
        assert_eq!(cluster.would_create(&object), Ok(()), "{object}");
    }
    let mut disagreements = run("objects", |seed| try_object(&cluster, seed));
    disagreements.extend(run("pairs", |seed| try_pair(&cluster, seed)));
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
}
