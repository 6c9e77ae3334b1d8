"""A running harness, for which the test plays the model one step at a time."""

import os
import signal
import subprocess
import tempfile
from http import HTTPStatus
from pathlib import Path

from harnesses import Harness
from protocols import Call, Reply, Request
from scripted_model import Question
from world import wait_until


class Agent:
    """A subagent or a nested harness is played through its parent, which asks nothing until it returns."""

    def __init__(
        self,
        harness: Harness,
        command: list[str],
        folder: Path | None = None,
        stdin: int = subprocess.DEVNULL,
        terminal: int | None = None,
    ) -> None:
        self.harness = harness
        self.world = harness.world
        self.question: Question | None = None
        output, name = tempfile.mkstemp(prefix=f"{harness.name}-", suffix=".out", dir=self.world.root)
        self.output = Path(name)
        self.process = subprocess.Popen(
            command,
            cwd=folder or self.world.project,
            env=self.world.environment | harness.variables,
            stdin=stdin if terminal is None else terminal,
            stdout=output if terminal is None else terminal,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        os.close(output)

    @property
    def is_running(self) -> bool:
        return self.process.poll() is None

    @property
    def is_asking(self) -> bool:
        return self.question is not None or not self.world.model.questions.empty()

    def next_question(self) -> Question:
        if self.question is None:
            name = self.harness.name
            wait_until(lambda: self.is_asking or not self.is_running, f"{name} asks the model")
            if not self.is_asking:
                raise AssertionError(f"{name} ended early:\n{self.output.read_text()[-2000:]}")
            self.question = self.world.model.questions.get()
        return self.question

    def request(self) -> Request:
        """Waits until it asks for its next step."""
        return self.next_question().request

    def answer(self, answer: Reply | HTTPStatus) -> None:
        self.next_question().answer.put(answer)
        self.question = None

    def step(self, reply: Reply) -> str:
        """Gives a reply that calls a tool, and returns the tool's result."""
        self.answer(reply)
        # A compaction may have taken the result away.
        results = self.request().tool_results
        return results[-1] if results else ""

    def do(self, *calls: Call) -> str:
        """Makes the calls one after another, and returns the last result."""
        return [self.step(Reply(call=call)) for call in calls][-1]

    def shell(self, command: str) -> str:
        result = self.do(self.harness.shell(command))
        self.world.note(f"{command}  # in {self.harness.name}", result)
        return result

    def write_input(self, text: str) -> None:
        assert self.process.stdin is not None
        self.process.stdin.write(text.encode())
        self.process.stdin.flush()

    def finish(self) -> None:
        """Ends the turn, and with it a headless run."""
        self.answer(Reply("That is all for now."))
        wait_until(lambda: not self.is_running, f"{self.harness.name} exits")

    def kill(self) -> None:
        """Kills its process group, which leaves it no time for a hook."""
        wait_until(self.signal_finds_nobody, f"{self.harness.name} is gone")
        if self.process.stdin:
            self.process.stdin.close()

    def signal_finds_nobody(self) -> bool:
        self.process.poll()
        try:
            os.killpg(self.process.pid, signal.SIGKILL)
        except ProcessLookupError:
            return True
        return False
