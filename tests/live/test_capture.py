"""An agent that never calls td is killed, and its successor learns what it was doing."""

import json

from harnesses import Claude, Codex, Gemini, Harness, OpenCode
from protocols import Reply
from scenario import MENDED_PRICE, REQUEST, Scenario
from world import wait_until

TODOS = {
    "Find where the sum is made": "completed",
    "Make the checks pass": "in_progress",
    "Describe the rates for buyers": "pending",
}
FILES = {
    "price.py": MENDED_PRICE,
    "rates.csv": "standard,19\r\nreduced,7",
    "notes/rounding.md": "# Rounding\n\nHalf a cent goes up: 0.005 € is 0.01 €.\n",
}
LAST_WORDS = "The sign is right now, but I suspect that the rate is read too late."
FAILING_COMMAND = "sh check.sh"
FAILURE = "test_total: wanted 119 but found 81"
FACTS = (REQUEST, *TODOS, LAST_WORDS, FAILING_COMMAND, FAILURE, *FILES)


class Interrupted(Scenario):
    def work_and_die(self, harness: Harness) -> None:
        agent = self.launch(harness)
        agent.do(*harness.set_todos(TODOS))
        agent.shell(r"printf 'standard,19\r\nreduced,7' > rates.csv")
        self.mend_price(agent)
        agent.do(harness.create(self.world.project / "notes/rounding.md", FILES["notes/rounding.md"]))
        result = agent.step(Reply(LAST_WORDS, harness.shell(FAILING_COMMAND)))
        self.assertIn(FAILURE, result)
        # A harness writes its transcript a moment after the fact.
        wait_until(lambda: harness.has_recorded(FAILURE), "the transcript has the failure")
        agent.kill()
        for name, content in FILES.items():
            self.assertEqual((self.world.project / name).read_bytes(), content.encode())


class AfterSetup(Interrupted):
    def hand_over(self, first: type[Harness], second: type[Harness]) -> None:
        predecessor = self.set_up(first)
        successor = self.set_up(second)
        worktree = self.world.add_worktree()
        self.work_and_die(predecessor)
        listed = self.world.attempt("td", "list", "--json")

        agent = self.launch(successor, prompt="Take over from my other agent.", folder=worktree)
        page = agent.shell("td resume")
        agent.finish()

        self.assert_mentions(page, *FACTS)
        for name, content in FILES.items():
            self.assertEqual((worktree / name).read_bytes(), content.encode(), name)
        self.assertEqual(json.loads(listed.stdout), [])
        self.assertEqual(json.loads(self.world.run("td", "list", "--json")), [])

    def test_claude_to_codex(self) -> None:
        self.hand_over(Claude, Codex)

    def test_codex_to_gemini(self) -> None:
        self.hand_over(Codex, Gemini)

    def test_gemini_to_opencode(self) -> None:
        self.hand_over(Gemini, OpenCode)

    def test_opencode_to_claude(self) -> None:
        self.hand_over(OpenCode, Claude)


class WithoutSetup(Interrupted):
    def resume_from(self, kind: type[Harness]) -> None:
        self.work_and_die(kind(self.world))
        self.assert_mentions(self.world.run("td", "resume", "--from", kind.name), *FACTS)

    def test_claude(self) -> None:
        self.resume_from(Claude)

    def test_codex(self) -> None:
        self.resume_from(Codex)

    def test_gemini(self) -> None:
        self.resume_from(Gemini)

    def test_opencode(self) -> None:
        self.resume_from(OpenCode)
