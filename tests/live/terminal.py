"""Gemini's interface on a pseudo-terminal, since it compresses a conversation only between prompts."""

import contextlib
import os
import re
import termios
import threading
import time

from agent import Agent
from harnesses import Gemini
from protocols import Reply
from world import wait_until

ESCAPE_SEQUENCE = re.compile(r"\x1b\[[ -?]*[@-~]")
DEVICE_QUERY = b"\x1b[c"
DEVICE_ANSWER = b"\x1b[?62c"
ENTER_REPEAT_SECONDS = 0.3


class GeminiWindow(Agent):
    def __init__(self, gemini: Gemini) -> None:
        self.keyboard, terminal = os.openpty()
        termios.tcsetwinsize(terminal, (60, 160))
        gemini.variables["TERM"] = "xterm-256color"
        super().__init__(gemini, gemini.interactive(), terminal=terminal)
        os.close(terminal)
        self.turns = 0
        threading.Thread(target=self.record_screen, daemon=True).start()

    def record_screen(self) -> None:
        # Reading fails once the program has ended.
        with contextlib.suppress(OSError), self.output.open("ab", buffering=0) as output:
            while data := os.read(self.keyboard, 1 << 16):
                output.write(data)
                if DEVICE_QUERY in data:
                    os.write(self.keyboard, DEVICE_ANSWER)

    def wait_for_screen(self, text: str) -> None:
        def is_shown() -> bool:
            return text in ESCAPE_SEQUENCE.sub("", self.output.read_text(errors="replace"))

        wait_until(is_shown, f"the screen shows {text!r}")

    def prompt(self) -> None:
        """Begins a turn."""
        self.turns += 1
        words = f"Go on with part {self.turns}"
        self.wait_for_screen("Type your message")
        os.write(self.keyboard, words.encode())
        self.wait_for_screen(words)

        # An Enter that comes soon after other keys is taken for part of a paste, so it is repeated.
        next_press = time.monotonic()

        def is_sent() -> bool:
            nonlocal next_press
            if time.monotonic() >= next_press:
                os.write(self.keyboard, b"\r")
                next_press = time.monotonic() + ENTER_REPEAT_SECONDS
            return self.is_asking

        wait_until(is_sent, "the prompt is sent")

    def end_turn(self, text: str = "", input_tokens: int = Reply.input_tokens) -> None:
        ending = f"Part {self.turns} is over."
        self.answer(Reply(f"{text}\n\n{ending}", input_tokens=input_tokens))
        self.wait_for_screen(ending)
