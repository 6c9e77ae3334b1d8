"""One scenario's scratch folder: a home, a repository, and td as a person runs it there."""

import json
import os
import shlex
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from protocols import Json
from scripted_model import Model

# Only a failing test waits this long.
PATIENCE_SECONDS = 90

COMMITTED = {
    "price.py": "def total(net, tax):\n    return net - tax\n",
    "check.sh": "echo 'test_total: wanted 119 but found 81' >&2\nexit 3\n",
}


def wait_until(condition: Callable[[], object], what: str, seconds: float = PATIENCE_SECONDS) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {seconds} s in vain until {what}")
        time.sleep(0.02)


def put(path: Path, content: str | Json) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


@dataclass(frozen=True)
class Outcome:
    status: int
    stdout: str
    stderr: str


class World:
    def __init__(self) -> None:
        if [name for _, name in socket.if_nameindex()] != ["lo"]:
            raise RuntimeError("the harnesses must have no network; use tests/live/run.sh")
        # Outside this repository, whose settings a harness would find. It is short, since sockets go in it.
        self.root = Path(tempfile.mkdtemp(prefix="td-live-"))
        self.home = self.root / "home"
        self.project = self.root / "shop"
        self.other_worktree = self.root / "shop-two"
        self.model = Model(self.root / "requests.jsonl")
        # The commands that were run and what they answered, for the report of a failure.
        self.journal: list[str] = []

        for folder in ("bin", "tmp"):
            (self.root / folder).mkdir()
        (self.root / "bin/td").symlink_to(os.environ["TD_BIN"])
        path = f"{self.root}/bin:{os.environ['HARNESS_BIN']}:/usr/bin:/bin"
        self.environment = {
            "GIT_CONFIG_NOSYSTEM": "1",
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "PATH": path,
            "SHELL": "/bin/bash",
            "TMPDIR": str(self.root / "tmp"),
        }
        # Codex uses a login shell, in which /etc/profile replaces PATH.
        put(self.home / ".profile", f"export PATH={shlex.quote(path)}\n")
        put(self.home / ".gitconfig", "[user]\n\tname = Ada\n\temail = ada@example.org\n")

        for name, content in COMMITTED.items():
            put(self.project / name, content)
        self.run("git", "init", "--initial-branch", "main")
        self.commit()

    def remove(self) -> None:
        # A helper of a harness may still be writing here. It ends with the namespace.
        shutil.rmtree(self.root, ignore_errors=True)

    def attempt(self, *words: str, folder: Path | None = None) -> Outcome:
        done = subprocess.run(
            words,
            cwd=folder or self.project,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
            check=False,
        )
        if words[0] == "td":
            self.note(shlex.join(words), done.stdout + done.stderr)
        return Outcome(done.returncode, done.stdout, done.stderr)

    def run(self, *words: str, folder: Path | None = None) -> str:
        outcome = self.attempt(*words, folder=folder)
        if outcome.status != 0:
            raise AssertionError(f"`{shlex.join(words)}` failed: {outcome.stdout}{outcome.stderr}")
        return outcome.stdout

    def note(self, command: str, answer: str) -> None:
        # Of a command that is repeated while waiting, the last answer is enough.
        heading = f"$ {command}\n"
        if self.journal and self.journal[-1].startswith(heading):
            self.journal.pop()
        self.journal.append(heading + answer.rstrip())

    def commit(self) -> None:
        self.run("git", "add", "--all")
        self.run("git", "commit", "--allow-empty", "--message", "Prepare the shop")

    def add_worktree(self) -> Path:
        self.run("git", "worktree", "add", "-b", "two", str(self.other_worktree))
        return self.other_worktree

    def create_task(self) -> str:
        created = json.loads(self.run("td", "create", "Add the tax to the total", "--json"))
        return str(created["id"])

    def task(self, task: str) -> Json:
        shown: Json = json.loads(self.run("td", "context", task, "--json"))
        return shown

    def holder(self, task: str) -> str | None:
        return self.task(task).get("holder_session")

    def saved(self, task: str, name: str) -> list[str]:
        """What the file holds in each checkpoint of the task that has it."""
        checkpoints = self.task(task)["checkpoints"]
        outcomes = [self.attempt("td", "checkpoint", "cat", each["id"], name) for each in checkpoints]
        return [outcome.stdout for outcome in outcomes if outcome.status == 0]
