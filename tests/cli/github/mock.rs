//! As much of GitHub's REST API as td uses, on loopback. `gh` reaches it as its proxy for `github.localhost`.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use crate::world::World;

/// The API may give fewer than were asked for.
const PAGE: usize = 2;

pub enum Fault {
    /// A status, and a header.
    Refuse(u16, String),
    /// The request takes effect, and is answered with 502.
    LoseAnswer,
    /// Another machine posts the same just before.
    Rival,
}

#[derive(Default)]
pub struct State {
    pub issues: Vec<Value>,
    pub pulls: Vec<Value>,
    /// Each with the number of its issue.
    pub comments: Vec<(u64, Value)>,
    /// Each befalls the next request with its method.
    pub faults: VecDeque<(&'static str, Fault)>,
    /// The method of each request but GET.
    pub writes: Vec<String>,
    last_id: u64,
}

pub struct Mock(Arc<Mutex<State>>);

impl Mock {
    /// Also gives the world in which `gh` talks to it.
    pub fn start(world: &World) -> (Mock, World) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::new(Mutex::new(State::default()));
        let served = state.clone();
        std::thread::spawn(move || {
            listener
                .incoming()
                .for_each(|stream| serve(&stream.unwrap(), &served))
        });
        world.git(&[
            "remote",
            "add",
            "upstream",
            "http://github.localhost/team/notes.git",
        ]);
        let settings = [
            ("GH_HOST", "github.localhost"),
            ("GH_TOKEN", "dummy"),
            ("GH_NO_UPDATE_NOTIFIER", "1"),
            ("DO_NOT_TRACK", "1"),
            ("HTTP_PROXY", &proxy),
            ("HTTPS_PROXY", &proxy),
        ];
        let world = settings
            .iter()
            .fold(world.at(&world.dir), |world, (name, value)| {
                world.with(name, value)
            });
        (Mock(state), world)
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }
}

fn serve(mut stream: &TcpStream, state: &Mutex<State>) {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> = reader
        .by_ref()
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let length = head.iter().find_map(|line| {
        line.to_lowercase()
            .strip_prefix("content-length: ")?
            .parse()
            .ok()
    });
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body).unwrap();
    let request: Vec<_> = head[0].split(' ').collect();
    let (status, header, answer) = state.lock().unwrap().answer(
        request[0],
        request[1],
        &serde_json::from_slice(&body).unwrap_or_default(),
    );
    let answer = if status == 204 {
        String::new()
    } else {
        answer.to_string()
    };
    let header = if header.is_empty() {
        header
    } else {
        header + "\r\n"
    };
    let length = answer.len();
    write!(stream, "HTTP/1.1 {status} X\r\n{header}Content-Type: application/json\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n{answer}").unwrap();
}

impl State {
    pub fn open_issue(&mut self, number: u64, title: &str) {
        self.issues.push(json!({
            "id": 1000 + number, "number": number, "title": title, "body": "It fails.\r\nAlways.", "state": "open",
            "html_url": format!("https://github.localhost/team/notes/issues/{number}"),
            "labels": [{"id": 7, "name": "bug"}], "user": {"login": "reporter"}, "milestone": null,
            "created_at": "2026-01-05T10:00:00Z", "closed_at": null, "state_reason": null,
        }));
    }

    pub fn say(&mut self, number: u64, body: &str) -> Value {
        self.last_id += 1;
        let id = self.last_id;
        let comment = json!({
            "id": id, "node_id": format!("IC_{id}"), "body": body, "user": {"login": "reporter"},
            "created_at": format!("2026-01-06T10:00:{id:02}Z"),
        });
        self.comments.push((number, comment.clone()));
        comment
    }

    pub fn bodies(&self, number: u64) -> Vec<String> {
        let on_it = self.comments.iter().filter(|(on, _)| *on == number);
        on_it
            .map(|(_, comment)| comment["body"].as_str().unwrap().into())
            .collect()
    }

    fn answer(&mut self, method: &str, url: &str, body: &Value) -> (u16, String, Value) {
        match self.faults.pop_front_if(|(wanted, _)| *wanted == method) {
            Some((_, Fault::Refuse(status, header))) => {
                (status, header, json!({"message": "Not now"}))
            }
            Some((_, Fault::LoseAnswer)) => {
                self.route(method, url, body);
                (502, String::new(), json!({"message": "Server Error"}))
            }
            Some((_, Fault::Rival)) => {
                self.route(method, url, body);
                self.route(method, url, body)
            }
            None => self.route(method, url, body),
        }
    }

    fn route(&mut self, method: &str, url: &str, body: &Value) -> (u16, String, Value) {
        let (address, query) = url.split_once('?').unwrap_or((url, ""));
        if address.ends_with("localhost/user") {
            return (200, String::new(), json!({"login": "contributor"}));
        }
        let path = address
            .strip_prefix("http://api.github.localhost/repos/team/notes/")
            .unwrap_or("");
        let asked = |name: &str| {
            query
                .split('&')
                .find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
        };
        let number: u64 = path
            .split('/')
            .find_map(|part| part.parse().ok())
            .unwrap_or(0);
        let comment = self
            .comments
            .iter()
            .position(|(_, comment)| comment["id"] == number);
        self.writes.extend((method != "GET").then(|| method.into()));
        let found = match (method, &path.split('/').collect::<Vec<_>>()[..]) {
            ("GET", ["issues", _]) => self
                .issues
                .iter()
                .find(|issue| issue["number"] == number)
                .cloned(),
            ("GET", ["issues", _, "comments"]) => {
                let all: Vec<_> = self
                    .comments
                    .iter()
                    .filter(|(on, _)| *on == number)
                    .map(|(_, comment)| comment)
                    .collect();
                let page: usize = asked("page").map_or(1, |page| page.parse().unwrap());
                let link = format!(
                    "Link: <http://api.github.localhost/repositories/1/issues/{number}/comments?page={}>; rel=\"next\"",
                    page + 1
                );
                let link = if all.len() > page * PAGE {
                    link
                } else {
                    String::new()
                };
                return (
                    200,
                    link,
                    json!(all.chunks(PAGE).nth(page - 1).unwrap_or_default()),
                );
            }
            ("GET", ["pulls"]) => {
                let head = asked("head")
                    .unwrap()
                    .replace("%3A", ":")
                    .replace("%2F", "/");
                Some(
                    self.pulls
                        .iter()
                        .filter(|pull| pull["head"]["label"] == head)
                        .cloned()
                        .collect(),
                )
            }
            ("POST", ["issues", _, "comments"]) => {
                return (
                    201,
                    String::new(),
                    self.say(number, body["body"].as_str().unwrap()),
                );
            }
            ("PATCH", ["issues", "comments", _]) => comment.map(|at| {
                self.comments[at].1["body"] = body["body"].clone();
                self.comments[at].1.clone()
            }),
            ("DELETE", ["issues", "comments", _]) => {
                return (204, String::new(), self.comments.remove(comment.unwrap()).1);
            }
            _ => None,
        };
        found.map_or(
            (404, String::new(), json!({"message": "Not Found"})),
            |found| (200, String::new(), found),
        )
    }
}
