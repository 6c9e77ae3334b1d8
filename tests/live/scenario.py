"""What the tests share: a world for each, the work that its agent does, and the report of a failure."""

import sys
import unittest
from pathlib import Path
from typing import TypeVar

from agent import Agent
from harnesses import Harness
from world import COMMITTED, World

SomeHarness = TypeVar("SomeHarness", bound=Harness)
SomeAgent = TypeVar("SomeAgent", bound=Agent)

REQUEST = "The total in the shop leaves out the tax. Mend it, and do not commit anything."
WRONG_LINE = "    return net - tax"
MENDED_LINE = "    return net + tax"
MENDED_PRICE = COMMITTED["price.py"].replace(WRONG_LINE, MENDED_LINE)

LONGEST_ANSWER_SHOWN = 4000


class Scenario(unittest.TestCase):
    maxDiff = None
    world: World

    def run(self, result: unittest.TestResult | None = None) -> unittest.TestResult:
        """Keeps the folder of a test that fails, and prints what td answered in it."""
        result = result or self.defaultTestResult()
        self.world = World()
        faults_before = len(result.failures) + len(result.errors)
        super().run(result)
        self.world.model.stop()
        if len(result.failures) + len(result.errors) == faults_before:
            self.world.remove()
            return result
        answers = [answer[:LONGEST_ANSWER_SHOWN] for answer in self.world.journal]
        print("", *answers, f"The scenario's folder is {self.world.root}", sep="\n", file=sys.stderr)
        return result

    def set_up(self, kind: type[SomeHarness], *options: str) -> SomeHarness:
        """Connects td to a harness, and commits what that writes."""
        harness = kind(self.world)
        self.world.run("td", "setup", harness.name, *options)
        self.world.commit()
        return harness

    def new_task(self) -> str:
        self.world.run("td", "init")
        self.world.commit()
        return self.world.create_task()

    def launch(
        self, harness: Harness, *options: str, prompt: str = REQUEST, folder: Path | None = None
    ) -> Agent:
        return self.adopt(Agent(harness, harness.headless(prompt, *options), folder))

    def adopt(self, agent: SomeAgent) -> SomeAgent:
        self.addCleanup(agent.kill)
        return agent

    def start(self, agent: Agent, task: str) -> str:
        """The agent claims the task in its shell. Returns its session."""
        agent.shell(f"td start {task}")
        holder = self.world.holder(task)
        assert holder, "`td start` claimed nothing"
        return holder

    def mend_price(self, agent: Agent) -> None:
        path = self.world.project / "price.py"
        result = agent.do(*agent.harness.replace_line(path, WRONG_LINE, MENDED_LINE))
        self.assertEqual(path.read_text(), MENDED_PRICE, result)

    def messages(self, task: str) -> list[str]:
        return [log["message"] for log in self.world.task(task)["logs"]]

    def assert_mentions(self, text: str, *facts: str) -> None:
        missing = [fact for fact in facts if fact not in text]
        self.assertFalse(missing, "these are missing")
