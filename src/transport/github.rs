//! GitHub's REST API, through the user's own `gh`, which has the login and knows the host and the repository.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::model::error::{Reason, refuse, unless_refused};

/// `gh` fills it in.
const REPOSITORY: &str = "repos/{owner}/{repo}";
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const MOST_WAITS: u32 = 4;
const MOST_RETRIES: u32 = 2;

pub struct Github {
    folder: PathBuf,
}

#[derive(Clone, Copy, PartialEq)]
enum Method {
    Get,
    Post,
    Patch,
    Delete,
}

#[derive(Serialize)]
struct Text<'a> {
    body: &'a str,
}

#[derive(Default, Deserialize)]
struct Complaint {
    message: String,
}

struct Answer {
    status: u16,
    /// With names in lower case.
    headers: Vec<(String, String)>,
    body: String,
}

impl Answer {
    /// From what `gh api --include` prints.
    fn parse(printed: &str) -> Option<Answer> {
        let mut lines = printed.lines();
        let status = lines
            .next()?
            .strip_prefix("HTTP/")?
            .split(' ')
            .nth(1)?
            .parse()
            .ok()?;
        let headers = lines
            .by_ref()
            .map_while(|line| line.split_once(':'))
            .map(|(name, value)| (name.to_lowercase(), value.trim().to_owned()))
            .collect();
        Some(Answer {
            status,
            headers,
            body: Vec::from_iter(lines).join("\n"),
        })
    }

    fn header(&self, wanted: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(name, _)| name == wanted)
            .map(|(_, value)| value.as_str())
    }

    fn complaint(&self) -> String {
        serde_json::from_str::<Complaint>(&self.body)
            .unwrap_or_default()
            .message
    }

    /// How long to wait, if it is the answer of a rate limit.
    fn pause(&self) -> Option<Duration> {
        if ![403, 429].contains(&self.status) {
            return None;
        }
        let number = |name| self.header(name)?.parse::<u64>().ok();
        let seconds = match (
            number("retry-after"),
            number("x-ratelimit-remaining"),
            number("x-ratelimit-reset"),
        ) {
            (Some(seconds), ..) => seconds,
            (None, Some(0), Some(reset)) => {
                reset.saturating_sub(std::time::UNIX_EPOCH.elapsed().ok()?.as_secs()) + 1
            }
            _ if self.status == 429 || self.complaint().contains("rate limit") => 60,
            _ => return None,
        };
        Some(Duration::from_secs(seconds))
    }

    /// The query of the link to the next page.
    fn next_page(&self) -> Option<&str> {
        let link = self
            .header("link")?
            .split('<')
            .find(|link| link.contains(r#"rel="next""#))?;
        Some(link.split_once('>')?.0.split_once('?')?.1)
    }

    fn value<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.body).map_err(|error| {
            refuse(
                Reason::GithubFailed,
                format!("GitHub's answer cannot be read: {error}"),
                "try again; if it stays so, check `gh api rate_limit`",
            )
        })
    }
}

impl Github {
    pub fn of(folder: &Path) -> Github {
        Github {
            folder: folder.into(),
        }
    }

    /// `path` is from the repository, such as `issues/12`, unless it begins with a slash.
    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.request(Method::Get, path, None)?.value()
    }

    /// `None` for a token that is no person's, such as a workflow's.
    pub fn login(&self) -> Result<Option<String>> {
        #[derive(Deserialize)]
        struct User {
            login: String,
        }
        let user = unless_refused(self.get::<User>("/user"), &[Reason::RemoteDenied])?;
        Ok(user.map(|user| user.login))
    }

    /// Every page.
    pub fn list<T: DeserializeOwned>(&self, path: &str, query: &str) -> Result<Vec<T>> {
        let mut items = Vec::new();
        let mut asked = vec![format!("{query}per_page=100")];
        while let Some(query) = asked.last() {
            let answer = self.request(Method::Get, &format!("{path}?{query}"), None)?;
            items.extend(answer.value::<Vec<T>>()?);
            match answer.next_page() {
                Some(next) if asked.iter().any(|earlier| earlier == next) => {
                    return Err(refuse(
                        Reason::GithubFailed,
                        format!("the pages of {path} lead in a circle"),
                        "try again",
                    ));
                }
                Some(next) => asked.push(next.into()),
                None => break,
            }
        }
        Ok(items)
    }

    /// `None` if the server failed, which it may have done after making the comment.
    pub fn add_comment<T: DeserializeOwned>(&self, issue: u64, body: &str) -> Result<Option<T>> {
        let path = format!("issues/{issue}/comments");
        match self.send(Method::Post, &path, Some(body))? {
            answer if answer.status >= 500 => Ok(None),
            answer => accepted(answer, &path)?.value().map(Some),
        }
    }

    pub fn edit_comment(&self, id: u64, body: &str) -> Result<()> {
        self.request(Method::Patch, &format!("issues/comments/{id}"), Some(body))
            .map(drop)
    }

    pub fn delete_comment(&self, id: u64) -> Result<()> {
        self.request(Method::Delete, &format!("issues/comments/{id}"), None)
            .map(drop)
    }

    /// For a request that does no harm when it is repeated.
    fn request(&self, method: Method, path: &str, body: Option<&str>) -> Result<Answer> {
        let mut answer = self.send(method, path, body)?;
        for retry in 1..=MOST_RETRIES {
            if answer.status >= 500 {
                std::thread::sleep(Duration::from_millis(500) * retry);
                answer = self.send(method, path, body)?;
            }
        }
        accepted(answer, path)
    }

    /// Waits out a short rate limit.
    fn send(&self, method: Method, path: &str, body: Option<&str>) -> Result<Answer> {
        let mut waits = 0;
        loop {
            let answer = self.run(method, path, body)?;
            let Some(pause) = answer.pause() else {
                return Ok(answer);
            };
            waits += 1;
            if pause > LONGEST_WAIT || waits > MOST_WAITS {
                return Err(refuse(
                    Reason::RateLimited,
                    "GitHub's rate limit is used up",
                    format!(
                        "run this again in {} min; nothing is posted twice",
                        pause.as_secs().div_ceil(60).max(1)
                    ),
                ));
            }
            eprintln!(
                "note: waiting {} s for GitHub's rate limit",
                pause.as_secs()
            );
            std::thread::sleep(pause);
        }
    }

    fn run(&self, method: Method, path: &str, body: Option<&str>) -> Result<Answer> {
        let verb = match method {
            Method::Get => "GET",
            Method::Post => "POST",
            Method::Patch => "PATCH",
            Method::Delete => "DELETE",
        };
        let mut gh = Command::new("gh");
        gh.current_dir(&self.folder)
            .args([
                "api",
                &path
                    .strip_prefix('/')
                    .map_or(format!("{REPOSITORY}/{path}"), String::from),
                "--include",
                "--method",
                verb,
            ])
            .env("GH_PROMPT_DISABLED", "1")
            .env_remove("GH_FORCE_TTY")
            .env_remove("CLICOLOR_FORCE")
            .stdin(Stdio::null());
        // From a file, so that gh sends its length.
        let mut input = tempfile::NamedTempFile::new()?;
        if let Some(body) = body {
            input.write_all(&serde_json::to_vec(&Text { body })?)?;
            gh.arg("--input").arg(input.path());
        }
        let output = gh.output().map_err(|error| {
            refuse(
                Reason::GithubFailed,
                format!("cannot run gh: {error}"),
                "install the GitHub CLI, and run `gh auth login`",
            )
        })?;
        Answer::parse(&String::from_utf8_lossy(&output.stdout)).ok_or_else(|| {
            refuse(
                Reason::GithubFailed,
                format!("gh failed: {}", String::from_utf8_lossy(&output.stderr).trim()),
                "check `gh auth status` and `gh repo view`; GH_REPO and GH_HOST choose the repository",
            )
        })
    }
}

fn accepted(answer: Answer, path: &str) -> Result<Answer> {
    let (reason, hint) = match answer.status {
        200..300 => return Ok(answer),
        404 | 410 => (
            Reason::NotFound,
            "check the number, and that `gh repo view` shows the right repository",
        ),
        401 | 403 => (
            Reason::RemoteDenied,
            "check `gh auth status`, and that this account may do it",
        ),
        _ => (
            Reason::GithubFailed,
            "try again later; nothing is posted twice",
        ),
    };
    let path = path.split('?').next().unwrap_or(path);
    Err(refuse(
        reason,
        format!(
            "GitHub answered {} for {path}: {}",
            answer.status,
            answer.complaint()
        ),
        hint,
    ))
}

/// The text as a value in a query.
pub fn encoded(text: &str) -> String {
    let encode = |byte: u8| match byte {
        b'-' | b'_' | b'.' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    text.bytes().map(encode).collect()
}
