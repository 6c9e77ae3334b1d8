"""A model on loopback whose every reply is given by the test.

A harness that has asked for its next step waits until the test answers. Meanwhile nothing moves, so the test
can look at the store, or kill the harness, at an exact point of the conversation.
"""

import contextlib
import json
import queue
import threading
from dataclasses import dataclass, field
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from protocols import PROTOCOLS, GenerateContent, Json, Protocol, Reply, Request

SUMMARY = "The earlier turns were about prices"


@dataclass
class Question:
    """A request that waits for the test's answer: a reply, or a refusal."""

    request: Request
    answer: queue.Queue[Reply | HTTPStatus] = field(default_factory=queue.Queue)


class Model(ThreadingHTTPServer):
    def __init__(self, log: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.questions: queue.Queue[Question] = queue.Queue()
        self.log = log
        self.log_lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def stop(self) -> None:
        self.shutdown()
        self.server_close()

    def ask(self, protocol: Protocol, body: Json) -> Reply | HTTPStatus:
        with self.log_lock, self.log.open("a") as log:
            print(json.dumps({**body, "tools": None}), file=log)
        request = protocol.read(body)
        if request.is_aside:
            # Claude Code asks again for a summary that lacks these tags.
            return Reply(f"<summary>{SUMMARY}</summary>")
        question = Question(request)
        self.questions.put(question)
        return question.answer.get()


class Handler(BaseHTTPRequestHandler):
    server: Model

    def do_GET(self) -> None:
        self.send_json(HTTPStatus.NOT_FOUND, {})

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        path = urlsplit(self.path).path
        protocol = next((protocol for end, protocol in PROTOCOLS.items() if path.endswith(end)), None)
        if protocol is None:
            # Such as a count of tokens, which each harness then estimates.
            self.send_json(HTTPStatus.NOT_FOUND, {})
            return

        answer = self.server.ask(protocol, json.loads(body))
        if isinstance(answer, HTTPStatus):
            self.send_json(answer, protocol.rate_limit())
        elif path.endswith(":generateContent"):
            self.send_json(HTTPStatus.OK, GenerateContent.whole(answer))
        else:
            self.send(HTTPStatus.OK, "text/event-stream", protocol.stream(answer))

    def send_json(self, status: HTTPStatus, body: Json) -> None:
        self.send(status, "application/json", json.dumps(body))

    def send(self, status: HTTPStatus, content_type: str, body: str) -> None:
        data = body.encode()
        # A harness that has ended no longer listens.
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(data)))
            if status == HTTPStatus.TOO_MANY_REQUESTS:
                # Without this, OpenCode's retries take more than a minute.
                self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, format: str, *args: object) -> None:
        """The requests are in the model's own log."""
