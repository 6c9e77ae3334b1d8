"""Drives `td mcp` through a whole cycle with the official client, in the current repository."""

import asyncio
import os
from pathlib import Path

from mcp import Client, StdioServerParameters
from mcp.types import TextContent


def agent(name: str) -> Client:
    env = {**os.environ, "TD_SESSION_ID": name}
    return Client(StdioServerParameters(command="td", args=["mcp"], env=env))


async def call(client: Client, tool: str, fails: bool = False, **arguments: object) -> str:
    result = await client.call_tool(tool, arguments)
    [content] = result.content
    assert isinstance(content, TextContent)
    assert result.is_error == fails, content.text
    return content.text


async def main() -> None:
    work = Path("lexer.rs")
    async with agent("alice") as alice, agent("bob") as bob:
        assert "handoff" in [tool.name for tool in (await alice.list_tools()).tools]
        task = (await call(alice, "create", title="Parse the labels", priority="P1")).split()[1]
        assert task in await call(alice, "usage")
        await call(alice, "start", id=task)
        await call(bob, "start", fails=True, id=task)
        await call(alice, "log", type="decision", text="By hand: five rules")
        work.write_text("fn lex() {}\n")
        await call(alice, "handoff", done=["Lexer"], remaining=["Write the parser"])
        work.unlink()

        page = await call(bob, "resume", id=task)
        assert "Write the parser" in page and "five rules" in page, page
        assert work.read_text() == "fn lex() {}\n"
        assert task in await call(bob, "search", text="rules")
        await call(bob, "handoff", done=["Parser"], remaining=["none"])
        await call(bob, "review", id=task)
        await call(bob, "approve", fails=True, id=task)
    async with agent("carol") as carol:
        await call(carol, "approve", id=task, reason="Read it all")
    print(task)


asyncio.run(main())
