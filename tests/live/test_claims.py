"""Who holds a task, across sandboxes, nested harnesses, continued conversations and MCP."""

import os

from harnesses import Claude, Codex, Gemini, Harness, OpenCode
from protocols import Reply
from scenario import MENDED_PRICE, Scenario

PROGRESS = "The sign is mended"


class Sandboxes(Scenario):
    """A sandbox has its own process ids, so td cannot see from inside who is alive."""

    def die_after_logging(self, harness: Harness, task: str) -> None:
        agent = self.launch(harness)
        holder = self.start(agent, task)
        self.mend_price(agent)
        namespace = agent.shell("readlink /proc/self/ns/pid")
        self.assertIn("pid:[", namespace)
        self.assertNotIn(os.readlink("/proc/self/ns/pid"), namespace, "there is no sandbox")
        agent.shell(f"td log '{PROGRESS}'")
        self.assertNotEqual(self.world.attempt("td", "resume", task).status, 0, "its holder is alive")
        agent.kill()

        self.assert_mentions(self.world.run("td", "resume"), task, PROGRESS)
        self.assertNotIn(self.world.holder(task), (None, holder))

    def test_codex_killed_after_a_log_holds_nothing(self) -> None:
        task = self.new_task()
        self.die_after_logging(self.set_up(Codex), task)

    def test_sandboxed_claude_killed_after_a_log_holds_nothing(self) -> None:
        task = self.new_task()
        claude = self.set_up(Claude)
        claude.write_settings(sandbox={"enabled": True})
        self.die_after_logging(claude, task)

    def test_codex_takes_the_task_of_a_killed_claude(self) -> None:
        task = self.new_task()
        claude = self.set_up(Claude)
        codex = self.set_up(Codex)
        first = self.launch(claude)
        holder = self.start(first, task)
        self.mend_price(first)
        first.kill()
        self.world.run("git", "restore", "price.py")

        second = self.launch(codex, prompt="Take over from my other agent.")
        second.shell("td resume")
        self.assertNotIn(self.world.holder(task), (None, holder))
        self.assertEqual((self.world.project / "price.py").read_text(), MENDED_PRICE)


class Nested(Scenario):
    """An agent asks another harness for its opinion, through the shell."""

    def consult(self, outer_kind: type[Harness], inner_kind: type[Harness]) -> None:
        task = self.new_task()
        outer = self.set_up(outer_kind)
        inner = self.set_up(inner_kind)
        agent = self.launch(outer)
        holder = self.start(agent, task)
        self.mend_price(agent)

        agent.answer(Reply(call=outer.shell(inner.shell_line("Is the new total right?"))))
        identity = agent.do(inner.shell("td whoami --json"))
        self.world.note(f"td whoami --json  # in {inner.name}", identity)
        opinion = "The total is right."
        self.assertIn(opinion, agent.step(Reply(opinion)))

        self.assertEqual(self.world.holder(task), holder)
        self.assertEqual(self.world.task(task)["handoffs"], [])
        self.assertIn("ses_", identity)
        self.assertNotIn(holder, identity)
        agent.do(outer.create(self.world.project / "later.txt", "After the opinion\n"))
        self.assertIn("After the opinion\n", self.world.saved(task, "later.txt"))

    def test_codex_in_claude(self) -> None:
        self.consult(Claude, Codex)

    def test_gemini_in_claude(self) -> None:
        self.consult(Claude, Gemini)

    def test_claude_in_opencode(self) -> None:
        self.consult(OpenCode, Claude)


class Continued(Scenario):
    """A conversation that ended, and so freed its task, is opened again."""

    def go_on(self, kind: type[Harness]) -> None:
        task = self.new_task()
        harness = self.set_up(kind)
        first = self.launch(harness)
        self.start(first, task)
        self.mend_price(first)
        first.finish()

        second = self.launch(harness, *harness.continuing, prompt="Now add the rates.")
        self.assertTrue(second.request().tool_results, "this is not the same conversation")
        second.do(harness.create(self.world.project / "rates.csv", "standard,19\n"))
        holder = self.world.holder(task)
        saved = self.world.saved(task, "rates.csv")
        identity = second.shell("td whoami")
        second.shell(f"td log '{PROGRESS}'")

        assert holder, "the task was not taken back"
        self.assertIn(holder, identity)
        self.assertIn("standard,19\n", saved)
        self.assertIn(PROGRESS, self.messages(task))

    def test_claude(self) -> None:
        self.go_on(Claude)

    def test_codex(self) -> None:
        self.go_on(Codex)

    def test_gemini(self) -> None:
        self.go_on(Gemini)

    def test_opencode(self) -> None:
        self.go_on(OpenCode)


class Mcp(Scenario):
    def test_opencode_is_one_session_in_mcp_hooks_and_shell(self) -> None:
        task = self.new_task()
        opencode = self.set_up(OpenCode, "--mcp")
        agent = self.launch(opencode)
        agent.do(opencode.td_tool("start", id=task))
        holder = self.world.holder(task)
        assert holder, "the call claimed nothing"
        self.mend_price(agent)
        identity = agent.shell("td whoami")
        agent.shell(f"td log '{PROGRESS}'")

        self.assertIn(MENDED_PRICE, self.world.saved(task, "price.py"))
        self.assertIn(holder, identity)
        self.assertIn(PROGRESS, self.messages(task))

    def test_codex_exec_may_write(self) -> None:
        task = self.new_task()
        codex = self.set_up(Codex, "--mcp")
        agent = self.launch(codex)
        self.start(agent, task)
        self.world.note("log  # through MCP", agent.do(codex.td_tool("log", text=PROGRESS)))
        self.world.note(
            "handoff  # through MCP", agent.do(codex.td_tool("handoff", note="Only rates remain"))
        )
        agent.finish()

        self.assertIn(PROGRESS, self.messages(task))
        handoffs = self.world.task(task)["handoffs"]
        self.assertEqual([each["note"] for each in handoffs if not each["automatic"]], ["Only rates remain"])
