//! `trust.signature` with real cosign, which signs with a key and asks no service.

use crate::support::*;

const ATTESTATION: &str = "attest --type cyclonedx --predicate predicate.json";
const SIGNATURE_UNDER_A_TAG: &str = "sign --new-bundle-format=false";

/// An image in a real registry, and two keys: `own`, which the policy names, and `other`.
struct Signing {
    registry: Registry,
    sandbox: Sandbox,
    digest: String,
}

impl Signing {
    fn start() -> Self {
        let (registry, sandbox) = (Registry::start(), sandbox());
        let image = release(&[sound("amd64")]);
        registry.push(&image, "app:1.4.0");
        sandbox.write("predicate.json", "{}");
        for key in ["own", "other"] {
            sandbox.tool(&format!(
                "cosign generate-key-pair --output-key-prefix {key}"
            ));
        }
        let digest = digest(&image.tags[VERSION]);
        Self {
            registry,
            sandbox,
            digest,
        }
    }

    fn attach(&self, command: &str, key: &str) -> &Self {
        let subject = format!("{}/app@{}", self.registry.host, self.digest);
        self.sandbox.tool(&format!(
            "cosign {command} {OFFLINE} --key {key}.key {subject}"
        ));
        self
    }

    /// `more` is added to the policy's requirement.
    fn verify_at(&self, host: &str, more: &str, options: &str) -> Ran {
        let rule =
            format!("signatures: [{{signer: {{key: own.pub, transparencyLog: false}}, {more}}}]");
        self.sandbox
            .policy(&format!("{host}/app"), &rule)
            .run(&format!(
                "verify {host}/app:{VERSION} --patience 2s {options}"
            ))
    }

    fn verify(&self) -> Ran {
        self.verify_at(&self.registry.host, "", "")
    }

    /// Through a proxy that gives this status to the requests that it picks.
    fn verify_through(
        &self,
        status: u16,
        picks: impl Fn(&Request, &Response) -> bool + Send + Sync + 'static,
    ) -> Ran {
        let upstream = self.registry.host.clone();
        let proxy = serve(move |request| {
            let answer = forward(request, &upstream);
            if picks(request, &answer) {
                refusal(status, "UNKNOWN")
            } else {
                answer
            }
        });
        self.verify_at(&proxy.host, "", "")
    }
}

fn is_bundle(answer: &Response) -> bool {
    String::from_utf8_lossy(&answer.body).contains("dsseEnvelope")
}

#[test]
#[ignore = "needs docker-registry, crane and cosign"]
fn an_attestation_is_no_signature_and_a_signature_no_attestation() {
    let signing = Signing::start();
    signing
        .attach(ATTESTATION, "own")
        .verify()
        .fails("trust.signature", &["attested it, and not signed it"]);
    signing
        .attach("sign", "other")
        .verify()
        .fails("trust.signature", &["no valid signature"]);
    signing.attach("sign", "own").verify().clean();

    let host = &signing.registry.host;
    signing
        .verify_at(host, "attestation: cyclonedx", "")
        .clean();
    signing
        .verify_at(host, "attestation: spdxjson", "")
        .fails("trust.signature", &["spdxjson"]);
}

#[test]
#[ignore = "needs docker-registry, crane and cosign"]
fn a_bundle_does_not_hide_what_is_under_the_tags() {
    let signing = Signing::start();
    signing
        .attach(SIGNATURE_UNDER_A_TAG, "own")
        .attach(&format!("{ATTESTATION} --new-bundle-format=false"), "own")
        .attach("sign", "other")
        .verify()
        .clean();
    signing
        .attach("attest --predicate predicate.json", "own")
        .verify()
        .clean();
    signing
        .verify_at(&signing.registry.host, "attestation: cyclonedx", "")
        .clean();
}

#[test]
#[ignore = "needs docker-registry, crane and cosign"]
fn a_registrys_bad_day_is_not_a_missing_signature() {
    let signing = Signing::start();
    signing.attach("sign", "own");
    let is_for_referrers = |request: &Request, _: &Response| request.path.contains("/referrers/");
    for status in [401, 429, 503] {
        signing
            .verify_through(status, |_, answer| is_bundle(answer))
            .doubts("trust.signature", &[&status.to_string()]);
    }
    signing
        .verify_through(429, is_for_referrers)
        .doubts("trust.signature", &["429"]);
    // This registry keeps them under a tag, where they are found without the API.
    signing.verify_through(401, is_for_referrers).clean();
    let only_for_cosign = |request: &Request, answer: &Response| {
        request.header("user-agent").contains("cosign") && is_bundle(answer)
    };
    signing.verify_through(401, only_for_cosign).clean();

    let unsigned = Signing::start();
    unsigned
        .verify_through(401, is_for_referrers)
        .doubts("trust.signature", &["401"]);
    unsigned
        .attach(SIGNATURE_UNDER_A_TAG, "own")
        .verify_through(401, |_, answer| {
            String::from_utf8_lossy(&answer.body).contains("critical")
        })
        .doubts("trust.signature", &["cosign could not tell"]);
}

#[test]
#[ignore = "needs docker-registry, crane, cosign, and cosign 2 at RELPROOF_COSIGN_2"]
fn cosign_2_cannot_tell_of_what_cosign_3_signed() {
    let older = std::env::var("RELPROOF_COSIGN_2").expect("this test needs RELPROOF_COSIGN_2");
    let signing = Signing::start();
    let verify_with_older = || {
        signing
            .sandbox
            .script("bin/cosign", &format!(r#"exec {older} "$@""#));
        let ran = signing.verify();
        std::fs::remove_file(signing.sandbox.path("bin/cosign")).unwrap();
        ran
    };
    signing.attach(ATTESTATION, "own");
    verify_with_older().fails("trust.signature", &["no valid signature"]);
    signing.attach("sign", "own");
    verify_with_older().doubts("trust.signature", &["Install cosign 3"]);
    signing.attach(SIGNATURE_UNDER_A_TAG, "own");
    verify_with_older().clean();
}

#[test]
#[ignore = "needs docker-registry, crane, cosign and openssl"]
fn cosign_trusts_every_ca_file_and_the_systems_roots() {
    let mut signing = Signing::start();
    signing.attach(SIGNATURE_UNDER_A_TAG, "own");
    for name in ["registry", "unrelated"] {
        signing.sandbox.tool(&format!(
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} \
             -addext subjectAltName=IP:127.0.0.1 -keyout {name}.key -out {name}.crt"
        ));
    }
    let path = |name| signing.sandbox.path(name);
    let secure = Registry::start_with(sandbox(), |config| {
        config["http"]["tls"] =
            json!({"certificate": path("registry.crt"), "key": path("registry.key")});
        config["storage"]["filesystem"]["rootdirectory"] =
            json!(signing.registry.home.path("store"));
    });
    signing
        .verify_at(
            &secure.host,
            "",
            "--ca-file registry.crt --ca-file unrelated.crt",
        )
        .clean();
    signing
        .sandbox
        .env
        .push(("SSL_CERT_FILE".into(), "registry.crt".into()));
    signing
        .verify_at(&secure.host, "", "--ca-file unrelated.crt")
        .clean();
}

#[test]
#[ignore = "needs docker-registry, crane and cosign"]
fn cosign_gets_no_login_for_a_host_that_speaks_plain_http() {
    const HOST: &str = "registry.test";
    let mut signing = Signing::start();
    signing.attach(SIGNATURE_UNDER_A_TAG, "own");
    let upstream = signing.registry.host.clone();
    let proxy = serve(
        move |request| match request.path.strip_prefix("http://registry.test") {
            Some("/v2/") => reply(401, "").header("WWW-Authenticate", "Basic realm=test"),
            Some(path) => forward(
                &Request {
                    path: path.into(),
                    ..request.clone()
                },
                &upstream,
            ),
            None => reply(403, ""),
        },
    );
    for name in ["HTTP_PROXY", "HTTPS_PROXY"] {
        signing
            .sandbox
            .env
            .push((name.into(), format!("http://{}", proxy.host)));
    }
    let login = json!({"auths": {HOST: {"auth": "dTpzZWNyZXQ="}}});
    signing
        .sandbox
        .write(".docker/config.json", login.to_string());
    signing
        .verify_at(HOST, "", &format!("--plain-http {HOST}"))
        .clean();
    assert!(
        proxy
            .requests()
            .iter()
            .all(|it| it.header("authorization").is_empty())
    );
}
