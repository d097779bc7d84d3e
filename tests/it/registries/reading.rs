//! Redirects, resumed downloads, servers that drip, and how many requests are spent.

use std::io::Write;
use std::time::Duration;

use crate::support::*;

fn bulky() -> Repository {
    release(&[sound("amd64").with(&[file("data", noise(300_000))])])
}

fn verify_at(host: &str) -> Ran {
    sandbox().run(&format!("verify {host}/app:{VERSION} --patience 2s"))
}

#[test]
fn a_second_registry_is_logged_in_to_with_its_own_credentials_alone() {
    const FIRST: &str = "Basic YTph";
    const SECOND: &str = "Basic Yjpi";
    let mirrored = [("mirror/app", bulky())];
    let second = serve(move |request| guard(request, "second", distribute(&mirrored, request)));
    let elsewhere = second.host.clone();
    let first = serve(move |request| {
        let path = request.path.replace("/v2/app", "/v2/mirror/app");
        guard(
            request,
            "first",
            reply(307, "").header("Location", format!("http://{elsewhere}{path}")),
        )
    });
    let auth = |header: &str| json!({"auth": header.strip_prefix("Basic ")});
    let logins = json!({"auths": {&first.host: auth(FIRST), &second.host: auth(SECOND)}});
    sandbox()
        .write(".docker/config.json", logins.to_string())
        .run(&format!("verify {}/app:{VERSION}", first.host))
        .clean();

    let presented = |server: &Server| {
        let requests = server.requests().into_iter();
        let headers = requests.map(|request| request.header("authorization").to_owned());
        Vec::from_iter(headers.collect::<std::collections::BTreeSet<_>>())
    };
    assert_eq!(presented(&first), ["", FIRST, "Bearer first"]);
    assert_eq!(presented(&second), ["", SECOND, "Bearer second"]);
    assert_eq!(second.count("scope=repository%3Amirror%2Fapp%3Apull"), 1);
}

/// Cuts the layer short on the first visits, and answers each range with `resume`.
fn resuming(content: Repository, cuts: usize, resume: fn(&[u8], usize) -> Response) -> Ran {
    let blobs = content.blobs.clone();
    let server = registry(content, move |request, answer| {
        let whole = blobs.get(request.path.rsplit('/').next().unwrap());
        match request.header("range").strip_prefix("bytes=") {
            Some(from) => resume(whole.unwrap(), from.trim_end_matches('-').parse().unwrap()),
            None if answer.body.len() > 100_000 && request.visit <= cuts => answer.cut(50_000),
            None => answer,
        }
    });
    verify_at(&server.host)
}

fn partial(bytes: &[u8], claimed_start: usize) -> Response {
    reply(206, bytes).header("Content-Range", format!("bytes {claimed_start}-999999/*"))
}

#[test]
fn a_resume_that_is_refused_or_misplaced_starts_again() {
    let resumes: [fn(&[u8], usize) -> Response; 9] = [
        |_, _| reply(0, ""),
        |_, from| partial(b"", from),
        |_, _| reply(416, ""),
        |_, _| refusal(404, "BLOB_UNKNOWN"),
        |_, _| reply(403, ""),
        |_, _| reply(500, ""),
        |whole, from| partial(&whole[from + 1..], from + 1),
        |whole, from| partial(whole, from),
        |whole, from| reply(200, &whole[from..]),
    ];
    for resume in resumes {
        resuming(bulky(), 1, resume).clean();
        resuming(bulky(), usize::MAX, resume).doubts("index.blobs", &[]);
    }
}

#[test]
fn a_damaged_layer_is_still_blamed_after_a_resume() {
    let mut damaged = bulky();
    let layer = damaged.blobs.values_mut().max_by_key(|blob| blob.len());
    layer.unwrap()[200_000] ^= 1;
    resuming(damaged, 1, |whole, from| partial(&whole[from..], from))
        .fails("index.blobs", &["do not match"]);
}

/// A registry that sends the bodies of requests with this in their path a byte at a time.
fn dripping(part_of_path: String) -> String {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let host = listener.local_addr().unwrap().to_string();
    let repositories = [("app", bulky())];
    let converse = move |mut stream: std::net::TcpStream| -> std::io::Result<()> {
        let request = read_request(&stream).ok_or(std::io::ErrorKind::UnexpectedEof)?;
        let answer = distribute(&repositories, &request);
        let headers = answer
            .headers
            .iter()
            .map(|(name, value)| format!("{name}: {value}\r\n"));
        let (headers, length) = (headers.collect::<String>(), answer.body.len());
        let status = answer.status;
        write!(
            stream,
            "HTTP/1.0 {status} X\r\n{headers}Content-Length: {length}\r\n\r\n"
        )?;
        if !request.path.contains(&part_of_path) {
            return stream.write_all(&answer.body);
        }
        for byte in answer.body {
            stream.write_all(&[byte])?;
            std::thread::sleep(Duration::from_millis(100));
        }
        Ok(())
    };
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let converse = converse.clone();
            std::thread::spawn(move || converse(stream));
        }
    });
    host
}

#[test]
fn a_server_that_drips_is_given_up_on() {
    let layer = sha256(&layer(&[file("data", noise(300_000))]).blob);
    verify_at(&dripping(layer)).doubts("index.blobs", &["next to nothing"]);
    verify_at(&dripping("/manifests/".into())).doubts("index.read", &["next to nothing"]);
}

#[test]
fn a_sidecar_costs_one_manifest_request_in_a_whole_audit() {
    let platforms = MACHINES[..9].iter().map(|machine| sound(machine.0));
    let proxy = release(&platforms.collect::<Vec<_>>());
    let sidecar = hosting(|_| vec![("proxy", proxy)]);
    let project = new_project();
    for version in ["1.0.0", "1.1.0", "1.2.0"] {
        project.push(&format!("app:{version}"), &part_of("app", version));
        let own = pod("app", json!({"image": format!("HOST/app:{version}")}));
        let other = pod(
            "proxy",
            json!({"image": format!("{}/proxy:{VERSION}", sidecar.host)}),
        );
        project
            .sandbox
            .write(&format!("{version}.yaml"), project.fill(&(own + &other)));
    }
    project.policy("manifests: ['{version}.yaml']");
    let audit = project.run("audit HOST/app");
    assert_eq!(audit.status, 0, "{}", audit.stdout);
    assert_eq!(sidecar.count("/manifests/"), 1);
}
