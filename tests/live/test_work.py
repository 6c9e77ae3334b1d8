"""`td work` starts the real harnesses, and one finishes what another could not."""

import json
from http import HTTPStatus

from agent import Agent
from harnesses import Claude, Codex, Gemini, Harness, OpenCode
from protocols import Reply
from scenario import MENDED_LINE, MENDED_PRICE, WRONG_LINE, Scenario
from world import wait_until


class Runner(Scenario):
    def run_work(self, *harnesses: Harness, check: str) -> Agent:
        """The runner is played as its agents are, since it asks the model nothing itself."""
        first = harnesses[0]
        command = ["td", "work", "--json", "--merge", "--check", check]
        for harness in harnesses:
            command += ["--agent", harness.name]
            first.variables |= harness.variables
        return self.adopt(Agent(first, command))

    def assert_landed(self, runner: Agent, task: str) -> None:
        runner.answer(Reply("It is done."))
        wait_until(lambda: not runner.is_running, "the runner exits")
        output = runner.output.read_text()
        self.assertEqual(runner.process.returncode, 0, output)
        self.assertEqual(json.loads(output.splitlines()[-1])["tasks"][0]["outcome"], "closed")
        self.assertEqual(self.world.task(task)["status"], "closed")
        self.assertEqual((self.world.project / "price.py").read_text(), MENDED_PRICE)

    def test_codex_finishes_after_claude_is_refused(self) -> None:
        task = self.new_task()
        claude, codex = self.set_up(Claude), self.set_up(Codex)
        worktree = self.world.project / ".td/work" / task
        runner = self.run_work(claude, codex, check="grep -q 'net + tax' price.py && test -f rates.csv")
        self.assert_mentions("\n".join(runner.request().texts), f"Do task {task}", "Add the tax to the total")
        runner.do(*claude.replace_line(worktree / "price.py", WRONG_LINE, MENDED_LINE))
        holder = self.world.holder(task)
        runner.answer(HTTPStatus.TOO_MANY_REQUESTS)

        self.assert_mentions(
            "\n".join(runner.request().texts), f"Do task {task}", "claude is at its usage limit"
        )
        self.assertEqual(self.world.holder(task), holder)
        self.assertIn(MENDED_LINE, runner.do(codex.shell("cat price.py")))
        runner.do(codex.create(worktree / "rates.csv", "standard,19\n"))
        self.assertIn("NOTED", runner.do(codex.shell("td log --decision 'One rate' && td close")))
        self.assert_landed(runner, task)
        self.assertEqual(self.world.task(task)["decisions"][0]["session"], holder)
        self.assertEqual((self.world.project / "rates.csv").read_text(), "standard,19\n")

    def finish_alone(self, kind: type[Harness], **variables: str) -> None:
        task = self.new_task()
        harness = self.set_up(kind)
        harness.variables |= variables
        runner = self.run_work(harness, check="grep -q 'net + tax' price.py")
        self.assert_mentions("\n".join(runner.request().texts), f"Do task {task}")
        price = self.world.project / ".td/work" / task / "price.py"
        runner.do(*harness.replace_line(price, WRONG_LINE, MENDED_LINE))
        self.assert_landed(runner, task)

    def test_gemini(self) -> None:
        self.finish_alone(Gemini, GEMINI_MODEL="gemini-2.5-pro")

    def test_opencode(self) -> None:
        self.finish_alone(OpenCode)
