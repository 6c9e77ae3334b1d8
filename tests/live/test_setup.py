"""`setup --check` and `doctor` agree with the harness about whether the hooks run."""

import json
import subprocess

from harnesses import Claude, Codex, Harness
from protocols import Json
from scenario import Scenario


def approve_hooks(codex: Codex) -> None:
    """Writes what Codex's /hooks does when a person approves them, with the hashes that Codex gives."""
    world = codex.world
    client = {"name": "td-tests", "version": "0"}
    messages: list[Json] = [
        {"id": "hello", "method": "initialize", "params": {"clientInfo": client}},
        {"method": "initialized"},
        {"id": "hooks", "method": "hooks/list", "params": {"cwds": [str(world.project)]}},
    ]
    with subprocess.Popen(
        ["codex", "app-server"],
        cwd=world.project,
        env=world.environment | codex.variables,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as server:
        assert server.stdin and server.stdout
        server.stdin.writelines(json.dumps(message) + "\n" for message in messages)
        server.stdin.flush()
        answers = (json.loads(line) for line in server.stdout)
        listed = next(answer["result"] for answer in answers if answer.get("id") == "hooks")
    with codex.settings.open("a") as settings:
        for hook in listed["data"][0]["hooks"]:
            settings.write(f'\n[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')


class HooksThatCannotRun(Scenario):
    def is_briefed(self, harness: Harness, task: str) -> bool:
        agent = self.launch(harness)
        request = agent.request()
        agent.finish()
        return task in request.text

    def complaints(self) -> str:
        report = json.loads(self.world.attempt("td", "doctor", "--json").stdout)
        return json.dumps(report["problems"] + report["warnings"])

    def assert_reported(self, harness: Harness, cause: str) -> None:
        check = self.world.attempt("td", "setup", harness.name, "--check")
        complaints = self.complaints()
        self.assertNotEqual(check.status, 0)
        self.assertIn(cause, check.stdout + check.stderr)
        self.assertIn(cause, complaints)

    def test_untrusted_in_codex(self) -> None:
        task = self.new_task()
        codex = self.set_up(Codex)
        codex.trusts_any_hook = False
        self.assertFalse(self.is_briefed(codex, task))
        self.assert_reported(codex, "trust")

    def test_trusted_in_codex_is_no_fault(self) -> None:
        task = self.new_task()
        codex = self.set_up(Codex)
        codex.trusts_any_hook = False
        approve_hooks(codex)
        self.assertTrue(self.is_briefed(codex, task))
        self.world.run("td", "setup", "codex", "--check")
        self.assertNotIn("trust", self.complaints())

    def test_disabled_in_claude(self) -> None:
        task = self.new_task()
        claude = self.set_up(Claude)
        claude.write_settings(disableAllHooks=True)
        self.assertFalse(self.is_briefed(claude, task))
        self.assert_reported(claude, "disableAllHooks")
