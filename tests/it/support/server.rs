//! A small HTTP server on loopback, for the faults that a real registry will not produce on demand.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::{Chart, Repository, digest, sha256};

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub method: String,
    pub path: String,
    /// With names in lower case.
    pub headers: HashMap<String, String>,
    pub body: Vec<u8>,
    /// How many requests for this path there have been, with this one.
    pub visit: usize,
    pub connection: usize,
}

impl Request {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    pub fn is_blob(&self) -> bool {
        self.path.contains("/blobs/")
    }
}

#[derive(Clone, Default)]
pub struct Response {
    /// With 0, the connection is closed unanswered.
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    /// Close the connection after this much of the body.
    pub cut: Option<usize>,
}

pub fn reply(status: u16, body: impl AsRef<[u8]>) -> Response {
    Response {
        status,
        body: body.as_ref().into(),
        ..Response::default()
    }
}

/// An error in the envelope that the distribution specification gives.
pub fn refusal(status: u16, code: &str) -> Response {
    let errors = serde_json::json!({"errors": [{"code": code, "message": code.to_lowercase().replace('_', " ")}]});
    reply(status, errors.to_string()).header("Content-Type", "application/json")
}

impl Response {
    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.into(), value.to_string()));
        self
    }

    pub fn cut(self, after: usize) -> Self {
        Self {
            cut: Some(after),
            ..self
        }
    }
}

pub struct Server {
    pub host: String,
    log: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub fn requests(&self) -> Vec<Request> {
        self.log.lock().unwrap().clone()
    }

    pub fn count(&self, part_of_path: &str) -> usize {
        self.requests()
            .iter()
            .filter(|request| request.path.contains(part_of_path))
            .count()
    }
}

/// The first line, the headers and the body.
type Message = (Vec<String>, HashMap<String, String>, Vec<u8>);

fn read_message(stream: &mut impl BufRead, has_body: bool) -> Option<Message> {
    let mut lines = stream
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty());
    let first = lines.next()?.split(' ').map(String::from).collect();
    let headers: HashMap<String, String> = lines
        .filter_map(|line| {
            line.split_once(':')
                .map(|(name, value)| (name.to_lowercase(), value.trim().into()))
        })
        .collect();
    let mut body = vec![
        0;
        headers
            .get("content-length")
            .filter(|_| has_body)
            .map_or(0, |length| length.parse().unwrap())
    ];
    stream
        .read_exact(&mut body)
        .ok()
        .map(|()| (first, headers, body))
}

/// For a test that answers by itself.
pub fn read_request(stream: &TcpStream) -> Option<Request> {
    let (first, headers, body) = read_message(&mut BufReader::new(stream), true)?;
    Some(Request {
        method: first[0].clone(),
        path: first[1].clone(),
        headers,
        body,
        ..Request::default()
    })
}

pub fn serve(answer: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Server {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let server = Server {
        host: listener.local_addr().unwrap().to_string(),
        log: Arc::default(),
    };
    let (log, answer) = (server.log.clone(), Arc::new(answer));
    let converse = move |connection: usize, stream: TcpStream| -> Option<()> {
        stream.set_nodelay(true).ok()?;
        let mut stream = BufReader::new(stream);
        // 22 begins a TLS handshake.
        while *stream.fill_buf().ok()?.first()? != 22 {
            let (first, headers, body) = read_message(&mut stream, true)?;
            let mut request = Request {
                method: first.first()?.clone(),
                path: first.get(1)?.clone(),
                headers,
                body,
                visit: 0,
                connection,
            };
            {
                let mut log = log.lock().unwrap();
                request.visit = 1 + log
                    .iter()
                    .filter(|earlier| earlier.path == request.path)
                    .count();
                log.push(request.clone());
            }
            let response = Some(answer(&request)).filter(|response| response.status != 0)?;
            let headers: String = response
                .headers
                .iter()
                .map(|(name, value)| format!("{name}: {value}\r\n"))
                .collect();
            let head = format!(
                "HTTP/1.1 {} X\r\n{headers}Content-Length: {}\r\n\r\n",
                response.status,
                response.body.len()
            );
            let sent = if request.method == "HEAD" {
                0
            } else {
                response.cut.unwrap_or(usize::MAX).min(response.body.len())
            };
            stream
                .get_mut()
                .write_all(&[head.as_bytes(), &response.body[..sent]].concat())
                .ok()
                .filter(|()| response.cut.is_none())?;
        }
        None
    };
    std::thread::spawn(move || {
        for (connection, stream) in listener.incoming().flatten().enumerate() {
            let converse = converse.clone();
            std::thread::spawn(move || converse(connection, stream));
        }
    });
    server
}

/// Passes a request on to a real server.
pub fn forward(request: &Request, host: &str) -> Response {
    let mut stream = TcpStream::connect(host).unwrap();
    let headers: String = request
        .headers
        .iter()
        .map(|(name, value)| format!("{name}: {value}\r\n"))
        .collect();
    stream
        .write_all(
            &[
                format!(
                    "{} {} HTTP/1.0\r\n{headers}\r\n",
                    request.method, request.path
                )
                .as_bytes(),
                &request.body,
            ]
            .concat(),
        )
        .unwrap();
    let mut stream = BufReader::new(stream);
    let (first, mut headers, mut body) = read_message(&mut stream, false).unwrap();
    stream.read_to_end(&mut body).unwrap();
    headers.retain(|name, _| name != "content-length" && name != "connection");
    Response {
        status: first[1].parse().unwrap(),
        headers: headers.into_iter().collect(),
        body,
        cut: None,
    }
}

/// What a read-only registry answers, with these repositories by name.
pub fn distribute(repositories: &[(&str, Repository)], request: &Request) -> Response {
    let route = request
        .path
        .split('?')
        .next()
        .unwrap()
        .strip_prefix("/v2/")
        .unwrap_or_default();
    let [reference, kind, name] = route.rsplitn(3, '/').collect::<Vec<_>>()[..] else {
        return reply(200, "{}");
    };
    let Some((_, repository)) = repositories.iter().find(|(known, _)| *known == name) else {
        return refusal(404, "NAME_UNKNOWN");
    };
    if kind == "tags" {
        return reply(
            200,
            serde_json::json!({"tags": repository.tags.keys().collect::<Vec<_>>()}).to_string(),
        );
    }
    let wanted = repository
        .tags
        .get(reference)
        .map_or(reference.into(), digest);
    let Some(bytes) = repository
        .blobs
        .get(&wanted)
        .filter(|_| kind != "referrers")
    else {
        return refusal(
            404,
            if kind == "blobs" {
                "BLOB_UNKNOWN"
            } else {
                "MANIFEST_UNKNOWN"
            },
        );
    };
    match request
        .header("range")
        .strip_prefix("bytes=")
        .map(|range| range.trim_end_matches('-').parse::<usize>().unwrap())
    {
        Some(from) if from >= bytes.len() => reply(416, ""),
        Some(from) => reply(206, &bytes[from..]).header(
            "Content-Range",
            format!("bytes {from}-{}/{}", bytes.len() - 1, bytes.len()),
        ),
        None => reply(200, bytes).header("Docker-Content-Digest", wanted),
    }
}

/// A registry that holds `app`. `quirk` sees each request and the right answer, and gives the one
/// to send.
pub fn registry(
    app: Repository,
    quirk: impl Fn(&Request, Response) -> Response + Send + Sync + 'static,
) -> Server {
    let repositories = [("app", app)];
    serve(move |request| quirk(request, distribute(&repositories, request)))
}

/// A well-behaved registry whose content can depend on its own address.
pub fn hosting(make: impl FnOnce(&str) -> Vec<(&'static str, Repository)>) -> Server {
    let content = Arc::new(std::sync::OnceLock::<Vec<(&str, Repository)>>::new());
    let served = content.clone();
    let server = serve(move |request| distribute(served.wait(), request));
    content.get_or_init(|| make(&server.host));
    server
}

/// Demands `token`, and hands it out at `/token`.
pub fn guard(request: &Request, token: &str, answer: Response) -> Response {
    match request.header("authorization").strip_prefix("Bearer ") {
        _ if request.path.starts_with("/token") => {
            reply(200, format!(r#"{{"token": "{token}", "expires_in": 300}}"#))
        }
        Some(given) if given == token => answer,
        _ => reply(401, "").header(
            "WWW-Authenticate",
            format!(
                r#"Bearer realm="http://{}/token",service="test""#,
                request.header("host")
            ),
        ),
    }
}

/// What a server answers that has the charts under `/charts`, as `helm repo index` lays them out. `edit` sees each entry.
pub fn classic_repository(
    charts: &[Chart],
    edit: &dyn Fn(&mut Value),
) -> impl Fn(&Request) -> Response + Send + Sync + use<> {
    let mut files = HashMap::new();
    let mut listings = Vec::new();
    for chart in charts {
        let name = format!("app-{}.tgz", chart.metadata["version"].as_str().unwrap());
        let mut listing = chart.metadata.clone();
        listing["digest"] = sha256(&chart.archive())[7..].into();
        listing["urls"] = json!([name]);
        edit(&mut listing);
        listings.push(listing);
        files.insert(format!("/charts/{name}"), chart.archive());
    }
    let index = json!({"apiVersion": "v1", "entries": {"app": listings}});
    files.insert("/charts/index.yaml".into(), index.to_string().into());
    move |request| match files.get(&request.path) {
        Some(bytes) => reply(200, bytes),
        None => reply(404, "not found"),
    }
}
