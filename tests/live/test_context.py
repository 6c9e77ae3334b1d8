"""What an agent is told, and what is kept, around compactions and subagents."""

import random

from harnesses import Claude, Gemini
from protocols import Reply, Request
from scenario import MENDED_PRICE, Scenario
from scripted_model import SUMMARY
from terminal import GeminiWindow

DECISION = "Count in cents, since floats drift"
# Each briefing has this once, and the instruction files do not.
IN_A_BRIEFING = "COMMANDS:"


def briefings(request: Request) -> list[str]:
    return [text for text in request.texts for _ in range(text.count(IN_A_BRIEFING))]


class Compaction(Scenario):
    def test_gemini_is_briefed_once_before_a_compression_and_once_after(self) -> None:
        task = self.new_task()
        window = self.adopt(GeminiWindow(self.set_up(Gemini)))
        window.prompt()
        self.start(window, task)
        window.shell(f"td log --decision '{DECISION}'")
        window.end_turn()

        # A compression must have something to shorten, and a repetitive answer is stopped as a loop.
        noise = random.Random(0)
        window.prompt()
        window.end_turn(" ".join(noise.randbytes(4).hex() for _ in range(5000)))

        window.prompt()
        before = window.request()
        window.end_turn(input_tokens=600_000)

        # The compression comes after this prompt's hook, so the next prompt is the last chance to brief.
        window.prompt()
        window.end_turn()
        window.prompt()
        after = window.request()
        window.end_turn()
        window.prompt()
        later = window.request()

        self.assertFalse(SUMMARY in before.text, "it compressed too early")
        self.assertTrue(SUMMARY in after.text, "it did not compress")
        self.assertEqual([len(briefings(request)) for request in (before, after, later)], [1, 1, 1])
        self.assertIn(DECISION, briefings(after)[0])

    def test_claudes_summary_is_not_a_subagents_result(self) -> None:
        task = self.new_task()
        claude = self.set_up(Claude)
        claude.variables["CLAUDE_CODE_AUTO_COMPACT_WINDOW"] = "100000"
        agent = self.launch(claude)
        holder = self.start(agent, task)
        agent.shell(f"td log --decision '{DECISION}'")
        self.mend_price(agent)
        agent.do(*(claude.shell(f"seq {start} {start + 1500}") for start in range(100_000, 110_000, 2000)))
        agent.step(Reply(call=claude.shell("true"), input_tokens=170_000))
        after = agent.request()

        self.assertTrue(SUMMARY in after.text, "it did not compact")
        self.assertIn(DECISION, briefings(after)[-1])
        self.assertEqual(self.world.holder(task), holder)
        agent.finish()
        self.assertEqual([message for message in self.messages(task) if SUMMARY in message], [])
        self.assertEqual({log["session"] for log in self.world.task(task)["logs"]}, {holder})


class Subagents(Scenario):
    def test_geminis_is_given_the_task(self) -> None:
        task = self.new_task()
        gemini = self.set_up(Gemini)
        agent = self.launch(gemini)
        holder = self.start(agent, task)
        agent.shell(f"td log --decision '{DECISION}'")

        agent.answer(Reply(call=gemini.delegate("Find out who reads the rates.")))
        first_request = agent.request()
        self.assertEqual(first_request.tool_results, [], "this is not the subagent")
        self.assertIn("Only the till", agent.do(gemini.report("Only the till reads them.")))

        self.assert_mentions(first_request.text, "Find out who reads the rates.", task, DECISION)
        self.assertEqual(self.world.holder(task), holder)

    def test_claudes_own_worktree_is_saved(self) -> None:
        task = self.new_task()
        claude = self.set_up(Claude)
        agent = self.launch(claude)
        self.start(agent, task)
        self.mend_price(agent)

        agent.answer(Reply(call=claude.delegate_to_worktree("Write down the rates.")))
        agent.shell("echo standard,19 > rates.csv && pwd")
        self.assertIn("The rates are written.", agent.step(Reply("The rates are written.")))
        agent.finish()

        self.assertFalse((self.world.project / "rates.csv").exists(), "it had no worktree of its own")
        self.assertIn("standard,19\n", self.world.saved(task, "rates.csv"))
        # The subagent's files must not displace its parent's.
        worktree = self.world.add_worktree()
        self.world.run("td", "resume", task, folder=worktree)
        self.assertEqual((worktree / "price.py").read_text(), MENDED_PRICE)
