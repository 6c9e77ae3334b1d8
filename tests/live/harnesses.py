"""The four harnesses: how each is pointed at the model and started, and what it calls its tools."""

import json
import shlex
from abc import ABC, abstractmethod
from pathlib import Path

from protocols import Call, Json
from world import World, put

# An item's text, and its status.
Todos = dict[str, str]


class Harness(ABC):
    # The program, and td's word for it.
    name: str
    # Where it keeps its conversations, from the home folder.
    records: str
    # The arguments that continue the last conversation.
    continuing: tuple[str, ...]
    # A count of tokens that nearly fills the context, but at which it does not yet compact.
    nearly_full: int

    def __init__(self, world: World) -> None:
        self.world = world
        self.variables: dict[str, str] = {}
        self.configure()

    @abstractmethod
    def configure(self) -> None:
        """Writes the user's settings, and fills `variables`."""

    @abstractmethod
    def headless(self, prompt: str, *options: str) -> list[str]:
        """The command that works on one prompt and exits."""

    @abstractmethod
    def shell(self, command: str) -> Call: ...

    @abstractmethod
    def create(self, path: Path, content: str) -> Call: ...

    @abstractmethod
    def replace_line(self, path: Path, old: str, new: str) -> list[Call]: ...

    @abstractmethod
    def set_todos(self, todos: Todos) -> list[Call]: ...

    @abstractmethod
    def td_tool(self, tool: str, **arguments: str) -> Call:
        """A call to td's MCP server."""

    def shell_line(self, prompt: str) -> str:
        """How another agent would start it."""
        settings = [f"{name}={value}" for name, value in self.variables.items()]
        return f"{shlex.join(['env', *settings, *self.headless(prompt)])} </dev/null"

    def has_recorded(self, text: str) -> bool:
        """Whether `text` has reached its own record of the conversation."""
        for path in (self.world.home / self.records).rglob("*"):
            try:
                if path.is_file() and text.encode() in path.read_bytes():
                    return True
            except FileNotFoundError:
                continue  # It was a temporary file.
        return False


class Claude(Harness):
    name = "claude"
    records = ".claude/projects"
    continuing = ("--continue",)
    nearly_full = 185_000

    OPTIONS = (
        "--allowedTools=Agent,Bash,Edit,Read,Write,mcp__td",
        "--model=claude-sonnet-4-5",
        "--permission-mode=acceptEdits",
    )

    def configure(self) -> None:
        world = self.world
        self.variables = {
            "ANTHROPIC_API_KEY": "dummy",
            "ANTHROPIC_BASE_URL": world.model.url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "CLAUDE_CODE_TMPDIR": world.environment["TMPDIR"],
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "DISABLE_TELEMETRY": "1",
        }
        trusted = {"hasTrustDialogAccepted": True}
        state = {
            "customApiKeyResponses": {"approved": ["dummy"]},
            "hasCompletedOnboarding": True,
            "projects": {str(world.project): trusted, str(world.other_worktree): trusted},
        }
        put(world.home / ".claude.json", state)
        self.write_settings()

    def write_settings(self, **more: object) -> None:
        put(self.world.home / ".claude/settings.json", {"enabledMcpjsonServers": ["td"], **more})

    def headless(self, prompt: str, *options: str) -> list[str]:
        return ["claude", *self.OPTIONS, *options, "--print", prompt]

    def listening(self) -> list[str]:
        """The command that stays open between turns, as a window does. It reads lines of `prompt_line`."""
        formats = ["--input-format=stream-json", "--output-format=stream-json", "--verbose"]
        return ["claude", *self.OPTIONS, *formats, "--print"]

    @staticmethod
    def prompt_line(prompt: str) -> str:
        return json.dumps({"type": "user", "message": {"role": "user", "content": prompt}}) + "\n"

    def shell(self, command: str) -> Call:
        return Call("Bash", {"command": command})

    def create(self, path: Path, content: str) -> Call:
        return Call("Write", {"file_path": str(path), "content": content})

    def replace_line(self, path: Path, old: str, new: str) -> list[Call]:
        file = {"file_path": str(path)}
        return [Call("Read", file), Call("Edit", {**file, "old_string": old, "new_string": new})]

    def set_todos(self, todos: Todos) -> list[Call]:
        calls = [Call("TaskCreate", {"subject": text, "description": "As asked"}) for text in todos]
        for number, status in enumerate(todos.values(), start=1):
            if status != "pending":
                calls.append(Call("TaskUpdate", {"taskId": str(number), "status": status}))
        return calls

    def td_tool(self, tool: str, **arguments: str) -> Call:
        return Call(f"mcp__td__{tool}", arguments)

    @staticmethod
    def delegate_to_worktree(prompt: str) -> Call:
        arguments = {
            "subagent_type": "general-purpose",
            "description": "Work apart",
            "prompt": prompt,
            "isolation": "worktree",
            "run_in_background": False,
        }
        return Call("Agent", arguments)


class Codex(Harness):
    name = "codex"
    records = ".codex/sessions"
    continuing = ("resume", "--last")
    nearly_full = 240_000

    def configure(self) -> None:
        world = self.world
        self.variables = {"SCRIPTED_KEY": "dummy"}
        self.settings = world.home / ".codex/config.toml"
        self.trusts_any_hook = True
        # /tmp is closed so that the sandbox is as narrow as in a real project.
        settings = f"""
check_for_update_on_startup = false
model = "gpt-5.5"
model_provider = "scripted"

[model_providers.scripted]
base_url = "{world.model.url}/v1"
env_key = "SCRIPTED_KEY"
name = "scripted"
wire_api = "responses"

[sandbox_workspace_write]
exclude_slash_tmp = true

[tools]
update_plan.enabled = true

[analytics]
enabled = false

[feedback]
enabled = false

[otel]
exporter = "none"
metrics_exporter = "none"

[features]
apps = false
daemon_auto_start = false
daemon_updates = false
plugins = false
unbounded_connection_retries = false
"""
        for folder in (world.project, world.other_worktree):
            settings += f'\n[projects."{folder}"]\ntrust_level = "trusted"\n'
        put(self.settings, settings)

    def headless(self, prompt: str, *options: str) -> list[str]:
        command = ["codex", "exec", "--sandbox=workspace-write"]
        if self.trusts_any_hook:
            command.append("--dangerously-bypass-hook-trust")
        store = self.world.project / ".td/local"
        if self.world.other_worktree.is_dir() and store.is_dir():
            # `td setup codex` asks this of those who use linked worktrees.
            command.append(f'--config=sandbox_workspace_write.writable_roots=["{store}"]')
        return [*command, *options, prompt]

    def shell(self, command: str) -> Call:
        # By default a slow command is left running, and the model is asked for its next step.
        return Call("exec_command", {"cmd": command, "yield_time_ms": 30_000})

    def create(self, path: Path, content: str) -> Call:
        return self.patch(f"*** Add File: {path}", *(f"+{line}" for line in content.splitlines()))

    def replace_line(self, path: Path, old: str, new: str) -> list[Call]:
        return [self.patch(f"*** Update File: {path}", "@@", f"-{old}", f"+{new}")]

    @staticmethod
    def patch(*lines: str) -> Call:
        return Call("apply_patch", "\n".join(["*** Begin Patch", *lines, "*** End Patch", ""]))

    def set_todos(self, todos: Todos) -> list[Call]:
        plan = [{"step": text, "status": status} for text, status in todos.items()]
        return [Call("update_plan", {"plan": plan})]

    def td_tool(self, tool: str, **arguments: str) -> Call:
        return Call(tool, arguments, namespace="mcp__td")


class Gemini(Harness):
    name = "gemini"
    records = ".gemini/tmp"
    continuing = ("--resume=latest",)
    nearly_full = 970_000

    OPTIONS = ("--model=gemini-2.5-pro", "--approval-mode=yolo")

    def configure(self) -> None:
        world = self.world
        self.variables = {
            "GEMINI_API_KEY": "dummy",
            "GEMINI_TELEMETRY_ENABLED": "false",
            "GOOGLE_GEMINI_BASE_URL": world.model.url,
        }
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "telemetry": {"enabled": False},
        }
        put(world.home / ".gemini/settings.json", settings)
        trusted = {str(folder): "TRUST_FOLDER" for folder in (world.project, world.other_worktree)}
        put(world.home / ".gemini/trustedFolders.json", trusted)

    def headless(self, prompt: str, *options: str) -> list[str]:
        return [*self.interactive(), *options, "--prompt", prompt]

    def interactive(self) -> list[str]:
        return ["gemini", *self.OPTIONS]

    def shell(self, command: str) -> Call:
        return Call("run_shell_command", {"command": command})

    def create(self, path: Path, content: str) -> Call:
        return Call("write_file", {"file_path": str(path), "content": content})

    def replace_line(self, path: Path, old: str, new: str) -> list[Call]:
        change = {"instruction": "Replace the line", "old_string": old, "new_string": new}
        return [Call("replace", {"file_path": str(path), **change})]

    def set_todos(self, todos: Todos) -> list[Call]:
        items = [{"description": text, "status": status} for text, status in todos.items()]
        return [Call("write_todos", {"todos": items})]

    def td_tool(self, tool: str, **arguments: str) -> Call:
        return Call(f"mcp_td_{tool}", arguments)

    @staticmethod
    def delegate(prompt: str) -> Call:
        return Call("invoke_agent", {"agent_name": "generalist", "prompt": prompt})

    @staticmethod
    def report(result: str) -> Call:
        """How a subagent ends."""
        return Call("complete_task", {"result": {"response": result}})


class OpenCode(Harness):
    name = "opencode"
    records = ".local/share/opencode"
    continuing = ("--continue",)
    nearly_full = 185_000

    def configure(self) -> None:
        self.variables = {
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "npm_config_offline": "true",
        }
        provider: Json = {
            "models": {"model": {"limit": {"context": 200_000, "output": 8000}, "tool_call": True}},
            "npm": "@ai-sdk/openai-compatible",
            "options": {"apiKey": "dummy", "baseURL": f"{self.world.model.url}/v1"},
        }
        settings = {
            "autoupdate": False,
            "enabled_providers": ["scripted"],
            "model": "scripted/model",
            "provider": {"scripted": provider},
            "share": "disabled",
            "small_model": "scripted/model",
        }
        put(self.world.home / ".config/opencode/opencode.json", settings)

    def headless(self, prompt: str, *options: str) -> list[str]:
        # It would put quotes around one argument that has spaces.
        return ["opencode", "run", "--auto", *options, *prompt.split()]

    def shell(self, command: str) -> Call:
        return Call("bash", {"command": command, "description": "Run a command"})

    def create(self, path: Path, content: str) -> Call:
        return Call("write", {"filePath": str(path), "content": content})

    def replace_line(self, path: Path, old: str, new: str) -> list[Call]:
        file = {"filePath": str(path)}
        return [Call("read", file), Call("edit", {**file, "oldString": old, "newString": new})]

    def set_todos(self, todos: Todos) -> list[Call]:
        items = [{"content": text, "status": status, "priority": "medium"} for text, status in todos.items()]
        return [Call("todowrite", {"todos": items})]

    def td_tool(self, tool: str, **arguments: str) -> Call:
        return Call(f"td_{tool}", arguments)
