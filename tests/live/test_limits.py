"""A limit that is reached is a handoff, and one that is near asks for one."""

import itertools
import subprocess
from http import HTTPStatus

from agent import Agent
from harnesses import Claude, Codex, Gemini, Harness, OpenCode
from protocols import Reply
from scenario import MENDED_PRICE, REQUEST, Scenario
from world import wait_until

HOOK_SECONDS = 20


class RateLimit(Scenario):
    def work_until_refused(self, agent: Agent, task: str) -> None:
        self.start(agent, task)
        self.mend_price(agent)
        # No tool made this, so only a save at the refusal can have it.
        (self.world.project / "rates.csv").write_text("standard,19\n")
        agent.answer(HTTPStatus.TOO_MANY_REQUESTS)

    def assert_handed_off(self, task: str, cause: str = "rate_limit") -> None:
        wait_until(lambda: self.world.holder(task) is None, "the claim is free", HOOK_SECONDS)
        notes = [each["note"] for each in self.world.task(task)["handoffs"] if each["automatic"]]
        self.assertTrue(notes, "there is no automatic handoff")
        self.assertIn(cause, "\n".join(notes))
        self.assertIn(MENDED_PRICE, self.world.saved(task, "price.py"))
        self.assertIn("standard,19\n", self.world.saved(task, "rates.csv"))

    def test_claude_hands_off_while_open_and_takes_the_task_back(self) -> None:
        task = self.new_task()
        claude = self.set_up(Claude)
        agent = self.adopt(Agent(claude, claude.listening(), stdin=subprocess.PIPE))
        agent.write_input(claude.prompt_line(REQUEST))
        self.work_until_refused(agent, task)
        self.assert_handed_off(task)
        self.assertTrue(agent.is_running)

        agent.write_input(claude.prompt_line("The limit is lifted, so go on."))
        agent.do(claude.create(self.world.project / "later.txt", "After the limit\n"))
        self.assertIsNotNone(self.world.holder(task))
        self.assertIn("After the limit\n", self.world.saved(task, "later.txt"))

    def refuse_headless(self, kind: type[Harness]) -> str:
        """Returns the task, once the harness has given up."""
        task = self.new_task()
        agent = self.launch(self.set_up(kind))
        self.work_until_refused(agent, task)
        while True:
            wait_until(lambda: agent.is_asking or not agent.is_running, "it tries again or gives up")
            if not agent.is_running:
                return task
            agent.answer(HTTPStatus.TOO_MANY_REQUESTS)

    def test_codex(self) -> None:
        self.assert_handed_off(self.refuse_headless(Codex))

    def test_gemini(self) -> None:
        # Headless, it tells neither its hooks nor its transcript why it stops.
        self.assert_handed_off(self.refuse_headless(Gemini), cause="")

    def test_opencode(self) -> None:
        self.assert_handed_off(self.refuse_headless(OpenCode))


class NearlyFullContext(Scenario):
    def fill(self, kind: type[Harness]) -> None:
        task = self.new_task()
        harness = self.set_up(kind)
        agent = self.launch(harness)
        self.start(agent, task)

        def mentions() -> int:
            return sum("td handoff" in text for text in agent.request().texts)

        # The briefing and the instructions name the command too, so only a rise in the count is a request.
        counts = [mentions()]
        self.mend_price(agent)
        counts.append(mentions())
        for number in range(4):
            agent.step(Reply(call=harness.shell(f"echo {number}"), input_tokens=harness.nearly_full + number))
            counts.append(mentions())
        with_room, *when_full = [max(0, new - old) for old, new in itertools.pairwise(counts)]

        self.assertEqual(with_room, 0)
        # A harness may record a reply's tokens only after the hook of that reply's tool has run.
        self.assertIn(when_full, ([1, 0, 0, 0], [0, 1, 0, 0]))

    def test_claude(self) -> None:
        self.fill(Claude)

    def test_codex(self) -> None:
        self.fill(Codex)

    def test_gemini(self) -> None:
        self.fill(Gemini)

    def test_opencode(self) -> None:
        self.fill(OpenCode)
