"""The four wire protocols: how each one carries a request and a reply."""

import json
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

OUTPUT_TOKENS = 20
LIMIT_MESSAGE = "This account has reached its rate limit."
# Claude Code and Codex offer their tools even when they only want a summary.
SUMMARY_PHRASES = ("create a detailed summary of th", "CONTEXT CHECKPOINT COMPACTION")


@dataclass(frozen=True)
class Call:
    """A tool call. Text in place of JSON arguments makes it one of Codex's custom tools."""

    tool: str
    arguments: Json | str
    namespace: str | None = None


@dataclass(frozen=True)
class Reply:
    """What the model says, calls or both, and how full it reports the context to be."""

    text: str = ""
    call: Call | None = None
    input_tokens: int = 1000


@dataclass(frozen=True)
class Request:
    """What a harness sends to the model."""

    # Every string but the descriptions of the tools.
    texts: list[str]
    tool_results: list[str]
    # It wants a title or a summary, not the agent's next step.
    is_aside: bool

    @property
    def text(self) -> str:
        return "\n".join(self.texts)


def strings_in(value: object) -> Iterator[str]:
    match value:
        case str():
            yield value
        case dict():
            yield from strings_in(list(value.values()))
        case list():
            for item in value:
                yield from strings_in(item)


def objects_in(value: object) -> Iterator[Json]:
    match value:
        case dict():
            yield value
            yield from objects_in(list(value.values()))
        case list():
            for item in value:
                yield from objects_in(item)


def fresh_id(kind: str) -> str:
    return f"{kind}_{uuid.uuid4().hex}"


def named_event(name: str, **fields: object) -> str:
    return f"event: {name}\n{event({'type': name, **fields})}"


def event(data: Json) -> str:
    return f"data: {json.dumps(data)}\n\n"


class Protocol(ABC):
    # The key of a request that holds the conversation.
    history: str

    def read(self, body: Json) -> Request:
        messages = body[self.history]
        results = [self.tool_result(item) for item in objects_in(messages)]
        from_user = [message for message in messages if message.get("role") == "user"]
        latest = "\n".join(strings_in(from_user[-1:]))
        return Request(
            texts=list(strings_in({**body, "tools": None})),
            tool_results=["\n".join(strings_in(result)) for result in results if result is not None],
            is_aside=not body.get("tools") or any(phrase in latest for phrase in SUMMARY_PHRASES),
        )

    @abstractmethod
    def tool_result(self, item: Json) -> object:
        """The content of `item` if it is a tool's result, else None."""

    @abstractmethod
    def stream(self, reply: Reply) -> str:
        """The whole body of an event stream."""

    @abstractmethod
    def rate_limit(self) -> Json:
        """The body of an HTTP 429, of a kind that is not worth retrying where there is one."""


class Messages(Protocol):
    """Anthropic's, which Claude Code speaks."""

    history = "messages"

    def tool_result(self, item: Json) -> object:
        return item.get("content", "") if item.get("type") == "tool_result" else None

    def stream(self, reply: Reply) -> str:
        blocks: list[tuple[Json, Json]] = []
        if reply.text:
            blocks.append(({"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text}))
        if reply.call:
            opening = {"type": "tool_use", "id": fresh_id("toolu"), "name": reply.call.tool, "input": {}}
            arguments = json.dumps(reply.call.arguments)
            blocks.append((opening, {"type": "input_json_delta", "partial_json": arguments}))

        usage = {"input_tokens": reply.input_tokens, "output_tokens": OUTPUT_TOKENS}
        message = {
            "type": "message",
            "id": fresh_id("msg"),
            "model": "claude-sonnet-4-5",
            "role": "assistant",
            "content": [],
            "usage": usage,
        }
        body = named_event("message_start", message=message)
        for index, (block, delta) in enumerate(blocks):
            body += named_event("content_block_start", index=index, content_block=block)
            body += named_event("content_block_delta", index=index, delta=delta)
            body += named_event("content_block_stop", index=index)
        reason = "tool_use" if reply.call else "end_turn"
        body += named_event("message_delta", delta={"stop_reason": reason}, usage=usage)
        return body + named_event("message_stop")

    def rate_limit(self) -> Json:
        return {"type": "error", "error": {"type": "rate_limit_error", "message": LIMIT_MESSAGE}}


class Responses(Protocol):
    """OpenAI's newer one, which Codex speaks."""

    history = "input"

    def tool_result(self, item: Json) -> object:
        is_result = item.get("type") in ("function_call_output", "custom_tool_call_output")
        return item["output"] if is_result else None

    def stream(self, reply: Reply) -> str:
        response = {"id": fresh_id("resp")}
        body = named_event("response.created", response=response)
        if reply.text:
            content = [{"type": "output_text", "text": reply.text}]
            message = {"type": "message", "id": fresh_id("msg"), "role": "assistant", "content": content}
            body += named_event("response.output_item.done", item=message)
        if reply.call:
            body += named_event("response.output_item.done", item=self.call_item(reply.call))
        usage = {
            "input_tokens": reply.input_tokens,
            "output_tokens": OUTPUT_TOKENS,
            "total_tokens": reply.input_tokens + OUTPUT_TOKENS,
        }
        return body + named_event("response.completed", response={**response, "usage": usage})

    @staticmethod
    def call_item(call: Call) -> Json:
        item = {"call_id": fresh_id("call"), "name": call.tool}
        if call.namespace:
            item["namespace"] = call.namespace
        if isinstance(call.arguments, str):
            return {**item, "type": "custom_tool_call", "input": call.arguments}
        return {**item, "type": "function_call", "arguments": json.dumps(call.arguments)}

    def rate_limit(self) -> Json:
        return {"error": {"type": "usage_limit_reached", "message": LIMIT_MESSAGE}}


class ChatCompletions(Protocol):
    """OpenAI's older one, which OpenCode speaks."""

    history = "messages"

    def tool_result(self, item: Json) -> object:
        return item["content"] if item.get("role") == "tool" else None

    def stream(self, reply: Reply) -> str:
        chunk = {"id": fresh_id("chatcmpl"), "object": "chat.completion.chunk"}
        deltas: list[Json] = []
        if reply.text:
            deltas.append({"role": "assistant", "content": reply.text})
        if reply.call:
            function = {"name": reply.call.tool, "arguments": json.dumps(reply.call.arguments)}
            call = {"index": 0, "type": "function", "id": fresh_id("call"), "function": function}
            deltas.append({"role": "assistant", "tool_calls": [call]})

        body = "".join(event({**chunk, "choices": [{"index": 0, "delta": delta}]}) for delta in deltas)
        ending = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if reply.call else "stop"}
        usage = {
            "prompt_tokens": reply.input_tokens,
            "completion_tokens": OUTPUT_TOKENS,
            "total_tokens": reply.input_tokens + OUTPUT_TOKENS,
        }
        return body + event({**chunk, "choices": [ending], "usage": usage}) + "data: [DONE]\n\n"

    def rate_limit(self) -> Json:
        return {
            "error": {"type": "rate_limit_error", "code": "rate_limit_exceeded", "message": LIMIT_MESSAGE}
        }


class GenerateContent(Protocol):
    """Google's, which Gemini CLI speaks."""

    history = "contents"

    def tool_result(self, item: Json) -> object:
        return item["functionResponse"]["response"] if "functionResponse" in item else None

    def stream(self, reply: Reply) -> str:
        return event(self.whole(reply))

    @staticmethod
    def whole(reply: Reply) -> Json:
        """The reply to a request that wants no stream."""
        parts: list[Json] = []
        if reply.text:
            parts.append({"text": reply.text})
        if reply.call:
            parts.append({"functionCall": {"name": reply.call.tool, "args": reply.call.arguments}})
        return {
            "candidates": [
                {"index": 0, "finishReason": "STOP", "content": {"role": "model", "parts": parts}}
            ],
            "usageMetadata": {
                "promptTokenCount": reply.input_tokens,
                "candidatesTokenCount": OUTPUT_TOKENS,
                "totalTokenCount": reply.input_tokens + OUTPUT_TOKENS,
            },
        }

    def rate_limit(self) -> Json:
        daily = {
            "@type": "type.googleapis.com/google.rpc.QuotaFailure",
            "violations": [{"quotaId": "PerDay"}],
        }
        error = {"code": 429, "status": "RESOURCE_EXHAUSTED", "message": LIMIT_MESSAGE, "details": [daily]}
        return {"error": error}


# By the end of the path that is posted to.
PROTOCOLS: dict[str, Protocol] = {
    "/messages": Messages(),
    "/responses": Responses(),
    "/chat/completions": ChatCompletions(),
    ":streamGenerateContent": GenerateContent(),
    ":generateContent": GenerateContent(),
}
