//! A registry's habits and bad days never read as a verdict on the release.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use crate::support::*;

fn bulky() -> Repository {
    release(&[
        sound("amd64").with(&[file("data", noise(300_000))]),
        sound("arm64").with(&[file("data", noise(300_000))]),
    ])
}

fn verify_at(server: &Server, sandbox: &Sandbox) -> Ran {
    sandbox.run(&format!(
        "verify {}/app:{VERSION} --patience 2s",
        server.host
    ))
}

fn through(
    quirk: impl Fn(&Request, Response) -> Response + Send + Sync + 'static,
) -> (Ran, Server) {
    let server = registry(bulky(), quirk);
    (verify_at(&server, &sandbox()), server)
}

fn is_big(answer: &Response) -> bool {
    answer.body.len() > 10_000
}

#[test]
fn a_shared_layer_and_a_token_are_each_fetched_once() {
    let (ran, server) = through(|request, answer| guard(request, "t", answer));
    ran.clean();
    assert_eq!(
        (
            server.count("/token"),
            server.count(&sha256(&layer(&[file("data", noise(300_000))]).blob))
        ),
        (1, 1)
    );
    assert_eq!(server.count("scope=repository%3Aapp%3Apull"), 1);
}

#[test]
fn passing_faults_are_retried_at_the_token_server_too() {
    for fault in [
        reply(429, ""),
        reply(500, ""),
        reply(503, ""),
        reply(0, ""),
        reply(200, "<html>").header("Content-Type", "text/html"),
    ] {
        through(move |request, answer| {
            if request.visit <= 2 {
                fault.clone()
            } else {
                guard(request, "t", answer)
            }
        })
        .0
        .clean();
    }
}

#[test]
fn retry_after_is_waited_for_unless_it_is_too_long() {
    let not_before = Instant::now() + Duration::from_secs(1);
    let limited = move |request: &Request, answer| match request.visit {
        _ if Instant::now() >= not_before => answer,
        1 => reply(429, "").header("Retry-After", 1),
        _ => reply(403, ""),
    };
    through(limited).0.clean();
    through(|_, _| reply(429, "").header("Retry-After", 3600))
        .0
        .doubts("index.read", &["answered 429", "3600 s"]);
}

#[test]
fn a_cut_layer_resumes_whether_or_not_range_is_honoured() {
    let (ran, server) = through(|_, answer| {
        if is_big(&answer) {
            answer.cut(20_000)
        } else {
            answer
        }
    });
    ran.clean();
    assert!(
        server
            .requests()
            .iter()
            .filter(|request| !request.header("range").is_empty())
            .count()
            > 10
    );
    let whole = [("app", bulky())];
    let ignoring = serve(move |request| {
        let answer = distribute(
            &whole,
            &Request {
                headers: Default::default(),
                ..request.clone()
            },
        );
        if is_big(&answer) && request.visit < 4 {
            answer.cut(70_000 * request.visit)
        } else {
            answer
        }
    });
    verify_at(&ignoring, &sandbox()).clean();
}

#[test]
fn a_token_that_expires_mid_run_is_renewed() {
    let has_expired = Mutex::new(false);
    let (ran, server) = through(move |request, answer| {
        let mut has_expired = has_expired.lock().unwrap();
        *has_expired |= request.is_blob();
        guard(
            request,
            if *has_expired { "second" } else { "first" },
            answer,
        )
    });
    ran.clean();
    assert_eq!(server.count("/token"), 2);
}

#[test]
fn only_a_404_or_the_same_damage_every_time_blames_the_release() {
    for status in [401, 403, 429, 502] {
        through(move |request, answer| {
            if request.is_blob() {
                reply(status, "")
            } else {
                answer
            }
        })
        .0
        .doubts("index.blobs", &[&format!("answered {status}")]);
    }
    through(|request, answer| {
        if request.is_blob() {
            reply(404, "")
        } else {
            answer
        }
    })
    .0
    .fails("index.blobs", &["not found"]);
    through(|request, answer| {
        if request.path.starts_with("/token") {
            reply(404, "")
        } else {
            guard(request, "t", answer)
        }
    })
    .0
    .doubts("index.read", &["token server"]);
    let flipping = |place: fn(usize) -> Option<usize>| {
        through(move |request, mut answer| {
            place(request.visit)
                .filter(|_| is_big(&answer))
                .into_iter()
                .for_each(|place| answer.body[place] ^= 1);
            answer
        })
    };
    flipping(|visit| (visit == 1).then_some(5000)).0.clean();
    flipping(Some)
        .0
        .doubts("index.blobs", &["not the same way"]);
    flipping(|_| Some(5000))
        .0
        .fails("index.blobs", &["do not match"]);
}

#[test]
fn a_stalled_registry_is_given_up_on_and_a_deadline_keeps_what_was_found() {
    let stalling = |is_stalled: fn(&Response) -> bool| {
        registry(
            release(&[
                sound("amd64").with(&[file("data", noise(300_000))]),
                holding("arm64", elf("amd64")),
            ]),
            move |_, answer| {
                std::thread::sleep(Duration::from_secs(if is_stalled(&answer) {
                    600
                } else {
                    0
                }));
                answer
            },
        )
    };
    verify_at(&stalling(|_| true), &sandbox()).doubts("index.read", &["stopped answering"]);
    let ran = sandbox().run(&format!(
        "verify {}/app:{VERSION} --timeout 4s",
        stalling(is_big).host
    ));
    ran.fails("binary.architecture", &["linux/arm64"]).has(
        "unknown",
        "index.blobs",
        &["timed out after 4s"],
    );
}

#[test]
fn the_token_never_follows_a_redirect_to_another_origin() {
    let storage = registry(bulky(), |request, answer| {
        if request.path.contains("?hop") {
            answer
        } else {
            reply(307, "").header(
                "Location",
                format!("{}?hop=2&signature=secret", request.path),
            )
        }
    });
    let elsewhere = storage.host.clone();
    let redirect = move |request: &Request| {
        reply(307, "").header("Location", format!("http://{elsewhere}{}", request.path))
    };
    through(move |request, answer| {
        guard(
            request,
            "t",
            if request.is_blob() {
                redirect(request)
            } else {
                answer
            },
        )
    })
    .0
    .clean();
    assert!(
        storage.count("hop=2") > 0
            && storage
                .requests()
                .iter()
                .all(|request| request.header("authorization").is_empty())
    );
}

#[test]
fn a_remote_host_is_reached_through_the_proxy_and_gets_no_credentials_over_plain_http() {
    let repositories = [("app", bulky())];
    let proxy = serve(move |request| {
        let request = Request {
            path: request.path.replace("http://registry.test", ""),
            ..request.clone()
        };
        if request.method == "CONNECT" {
            reply(403, "")
        } else {
            guard(&request, "t", distribute(&repositories, &request))
        }
    });
    let sandbox = ["HTTP_PROXY", "HTTPS_PROXY"]
        .into_iter()
        .fold(sandbox(), |sandbox, name| {
            sandbox.setting(name, format!("http://{}", proxy.host))
        });
    sandbox.write(
        ".docker/config.json",
        json!({"auths": {"registry.test": {"username": "u", "password": "p"}}}).to_string(),
    );
    sandbox
        .run("verify registry.test/app:1.4.0 --patience 1s")
        .doubts("index.read", &["tunnel error"]);
    assert!(!proxy.requests().is_empty());
    assert!(
        proxy
            .requests()
            .iter()
            .all(|request| request.method == "CONNECT")
    );
    sandbox
        .run("verify registry.test/app:1.4.0 --plain-http registry.test")
        .clean();
    assert!(
        proxy
            .requests()
            .iter()
            .all(|request| !request.header("authorization").starts_with("Basic"))
    );
}

#[test]
fn credential_helpers_give_passwords_and_identity_tokens() {
    let server = registry(bulky(), |request, answer| {
        let is_known = request.header("authorization") == "Basic dTpzZWNyZXQ="
            || String::from_utf8_lossy(&request.body).contains("refresh_token=secret");
        if request.path.starts_with("/token") && !is_known {
            reply(401, "")
        } else {
            guard(request, "t", answer)
        }
    });
    let with_helper = |script: &str| {
        let sandbox = sandbox();
        sandbox.script("bin/docker-credential-test", script).write(
            ".docker/config.json",
            json!({"auths": {&server.host: {"auth": ""}}, "credsStore": "test"}).to_string(),
        );
        verify_at(&server, &sandbox)
    };
    with_helper(&format!(
        r#"test "$1 $(cat)" = "get {}" && echo '{{"Username": "u", "Secret": "secret"}}'"#,
        server.host
    ))
    .clean();
    with_helper(r#"cat >/dev/null; echo '{"Username": "<token>", "Secret": "secret"}'"#).clean();
    let ran = with_helper("cat >/dev/null; echo secret; echo secret >&2; exit 1");
    assert!(
        !(ran
            .doubts("index.read", &["docker-credential-test failed"])
            .stdout
            .clone()
            + &ran.stderr)
            .contains("secret")
    );
}

#[test]
fn a_registry_that_hides_private_repositories_gets_the_login_for_the_namespace() {
    let server = registry(bulky(), |request, answer| {
        match request.header("authorization") {
            "Basic dTpzZWNyZXQ=" => answer,
            _ if request.path == "/v2/" => {
                reply(401, "").header("WWW-Authenticate", "Basic realm=test")
            }
            _ => reply(404, ""),
        }
    });
    let logins = json!({"auths": {
        &server.host: {"auth": "d3Jvbmc6d3Jvbmc="},
        format!("{}/app", server.host): {"auth": "dTpzZWNyZXQ="},
    }});
    verify_at(
        &server,
        sandbox().write(".docker/config.json", logins.to_string()),
    )
    .clean();
}

/// Holds each wave of requests until all of it has arrived, so a client that asks in sequence never
/// gets an answer.
#[test]
fn seven_platforms_and_a_chart_take_only_the_round_trips_that_the_protocol_forces() {
    let mut charts = Repository::default();
    charts.push_chart(VERSION, &chart_of("example.com/app"));
    let repositories = [
        (
            "app",
            release(
                &MACHINES[..7]
                    .iter()
                    .map(|machine| sound(machine.0))
                    .collect::<Vec<_>>(),
            ),
        ),
        ("charts/app", charts),
    ];
    // Three challenges; two tokens; two tags and the list of tags; seven manifests and the chart's
    // two blobs; seven configs and layers.
    const WAVES: [usize; 5] = [3, 5, 8, 17, 31];
    let arrived = Arc::new((Mutex::new(0), Condvar::new()));
    let server = serve(move |request| {
        let mut count = arrived.0.lock().unwrap();
        *count += 1;
        arrived.1.notify_all();
        let wave = WAVES
            .into_iter()
            .find(|end| *count <= *end)
            .unwrap_or(usize::MAX);
        let (_count, wait) = arrived
            .1
            .wait_timeout_while(count, Duration::from_secs(10), |count| *count < wave)
            .unwrap();
        if wait.timed_out() {
            reply(403, "")
        } else {
            guard(request, "t", distribute(&repositories, request))
        }
    });
    let host = &server.host;
    sandbox()
        .policy(&format!("{host}/app"), "checks: {workload.*: off}")
        .run(&format!(
            "verify {host}/app:{VERSION} --chart oci://{host}/charts/app"
        ))
        .clean();
    assert!(
        server
            .requests()
            .iter()
            .map(|request| request.connection)
            .max()
            < Some(20),
        "connections are reused"
    );
}

#[test]
fn under_random_faults_a_sound_release_is_never_rejected_nor_a_broken_one_accepted() {
    let (sandbox, seed, sound_release) = (
        sandbox(),
        Arc::new(AtomicUsize::new(0)),
        release(&[sound("amd64"), sound("arm64")]),
    );
    let mut holed = sound_release.clone();
    holed.blobs.remove(&sha256(&sound("arm64").layers[0].blob));
    let servers = [sound_release, incident(), holed].map(|repository| {
        let (seed, visits) = (seed.clone(), Mutex::new(std::collections::HashMap::new()));
        registry(repository, move |request, answer| {
            let (seed, mut answer) = (seed.load(SeqCst), guard(request, "t", answer));
            let visit = *visits
                .lock()
                .unwrap()
                .entry((seed, request.path.clone()))
                .and_modify(|visit| *visit += 1)
                .or_insert(0);
            let rng = &mut fastrand::Rng::with_seed(
                u64::from_str_radix(
                    &sha256(format!("{seed} {} {visit}", request.path).as_bytes())[7..23],
                    16,
                )
                .unwrap(),
            );
            let place = rng.usize(..answer.body.len().max(1));
            match rng.usize(..12 + seed % 40) {
                0 => return reply([429, 500, 502, 503, 401][rng.usize(..5)], ""),
                1 => return reply(0, ""),
                2 => answer.cut = Some(place),
                3 => answer.body.truncate(place),
                4 => answer
                    .body
                    .iter_mut()
                    .skip(place)
                    .take(1)
                    .for_each(|byte| *byte ^= rng.u8(1..)),
                _ => {}
            }
            answer
        })
    });
    let mut statuses = [[0; 3]; 3];
    for run in 0..300 {
        seed.store(run, SeqCst);
        let ran = sandbox.run(&format!(
            "verify {}/app:{VERSION} --patience 1s",
            servers[run % 3].host
        ));
        assert_ne!(
            ran.status,
            i32::from(run % 3 == 0),
            "run {run}: {}",
            ran.summary()
        );
        statuses[run % 3][ran.status as usize] += 1;
    }
    assert!(
        statuses[0][0] > 30 && statuses[1][1] > 30 && statuses[2][1] > 30,
        "most runs still reach the right verdict: {statuses:?}"
    );
}
