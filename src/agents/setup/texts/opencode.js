// Written by `td setup`, which replaces this file. Delete this line to keep your edits.
// Passes OpenCode's events to `td hook opencode`. OpenCode 1.x calls `server`, and 2.x calls `setup`.

import { execFile } from "node:child_process";

/**
 * The parts of OpenCode's interfaces that this module uses.
 * @typedef {{ sessionID: string }} InSession
 * @typedef {InSession & { tool: string, args?: { filePath?: string } }} ToolCall
 * @typedef {{ type: string, properties: { sessionID?: string, info?: { id: string, parentID?: string } } }} Event1
 * @typedef {{ type: string, data?: { sessionID?: string, parentID?: string, text?: string } }} Event2
 * @typedef {InSession & { system: { type: "text", text: string }[] }} Request2
 * @typedef {object} Context2
 * @property {{ directory: string }} location
 * @property {{ hook(name: "context" | "compaction", call: (request: Request2) => Promise<void>): Promise<unknown> }} session
 * @property {{ hook(name: "execute.after", call: (call: ToolCall) => Promise<void>): Promise<unknown> }} tool
 * @property {{ subscribe(options: { signal: AbortSignal }): AsyncIterable<Event2> }} event
 */

const CHANGES_FILES = /edit|write|patch|bash|shell/i;

/**
 * The context in td's answer. It is empty when td is missing or fails, so that OpenCode carries on.
 * @param {string} cwd
 * @param {object} payload
 * @returns {Promise<string>}
 */
function ask(cwd, payload) {
  return new Promise((resolve) => {
    const child = execFile("td", ["hook", "opencode"], { cwd, timeout: 30_000 }, (_error, stdout) => {
      try {
        resolve(JSON.parse(stdout).hookSpecificOutput.additionalContext ?? "");
      } catch {
        resolve("");
      }
    });
    child.stdin?.on("error", () => {}).end(JSON.stringify({ ...payload, cwd }));
  });
}

/** The conversations in one folder. */
class Conversations {
  /** @type {Map<string, string>} */
  parents = new Map();
  /** @type {Map<string, string>} */
  lastMessages = new Map();
  /**
   * Held until the next compaction, since a system prompt that changes spoils the model's cache.
   * @type {Map<string, Promise<string>>}
   */
  contexts = new Map();

  /** @param {string} directory */
  constructor(directory) {
    this.directory = directory;
  }

  /** @param {string} id @param {string} event @param {object} [fields] */
  send(id, event, fields) {
    const parent = this.parents.get(id);
    const who = parent ? { session_id: parent, agent_id: id } : { session_id: id };
    return ask(this.directory, { hook_event_name: event, ...who, ...fields });
  }

  /** @param {string} id @param {"startup" | "compact"} source */
  start(id, source) {
    const context = this.send(id, this.parents.has(id) ? "SubagentStart" : "SessionStart", { source });
    this.contexts.set(id, context);
    return context;
  }

  /** A resumed conversation has no event, so each one starts at its first request. @param {string} id */
  context(id) {
    return this.contexts.get(id) ?? this.start(id, "startup");
  }

  /** @param {ToolCall} call */
  async afterTool({ sessionID, tool, args }) {
    const call = { tool_name: tool, tool_input: { filePath: args?.filePath } };
    if (CHANGES_FILES.test(tool)) await this.send(sessionID, "PostToolUse", call);
  }

  /** @param {InSession} request */
  async beforeCompaction({ sessionID }) {
    await this.send(sessionID, "PreCompact");
  }

  /** @param {string} id @param {string} text */
  said(id, text) {
    if (this.parents.has(id)) this.lastMessages.set(id, text);
  }

  /** @param {string} type @param {string | undefined} id @param {string | undefined} parent */
  async observe(type, id, parent) {
    if (!id) return;
    if (type === "session.created" && parent) this.parents.set(id, parent);
    // Events also come from the conversations of other folders.
    if (!this.contexts.has(id)) return;
    switch (type) {
      case "session.compacted":
      case "session.compaction.ended":
        await this.start(id, "compact");
        break;
      case "session.idle":
      case "session.execution.succeeded":
      case "session.execution.failed":
      case "session.execution.interrupted":
        await this.send(id, this.parents.has(id) ? "SubagentStop" : "Stop", {
          last_assistant_message: this.lastMessages.get(id),
        });
        break;
      case "session.deleted":
        await this.end(id);
    }
  }

  /** @param {string} id */
  async end(id) {
    this.contexts.delete(id);
    this.lastMessages.delete(id);
    if (!this.parents.delete(id)) await this.send(id, "SessionEnd");
  }

  async endAll() {
    await Promise.all([...this.contexts.keys()].map((id) => this.end(id)));
  }
}

export default {
  id: "td",

  /** @param {{ directory: string }} input */
  async server({ directory }) {
    const all = new Conversations(directory);
    return {
      /** @param {{ event: Event1 }} input */
      event: ({ event: { type, properties } }) =>
        all.observe(type, properties?.sessionID ?? properties?.info?.id, properties?.info?.parentID),
      /** @param {Partial<InSession>} input @param {{ system: string[] }} output */
      "experimental.chat.system.transform": async ({ sessionID }, output) => {
        const text = sessionID && (await all.context(sessionID));
        if (text) output.system.push(text);
      },
      /** @param {InSession} input */
      "experimental.session.compacting": (input) => all.beforeCompaction(input),
      /** @param {InSession} input @param {{ text: string }} output */
      "experimental.text.complete": async ({ sessionID }, { text }) => all.said(sessionID, text),
      /** @param {Partial<InSession>} input @param {{ env: Record<string, string> }} output */
      "shell.env": async ({ sessionID }, output) => {
        if (sessionID) output.env.OPENCODE_SESSION_ID = sessionID;
      },
      /** @param {ToolCall} input */
      "tool.execute.after": (input) => all.afterTool(input),
      dispose: () => all.endAll(),
    };
  },

  /** @param {Context2} ctx */
  async setup(ctx) {
    const all = new Conversations(ctx.location.directory);
    await ctx.session.hook("context", async ({ sessionID, system }) => {
      const text = await all.context(sessionID);
      if (text) system.push({ type: "text", text });
    });
    await ctx.session.hook("compaction", (request) => all.beforeCompaction(request));
    await ctx.tool.hook("execute.after", (call) => all.afterTool(call));

    const stop = new AbortController();
    const listen = async () => {
      for await (const { type, data } of ctx.event.subscribe({ signal: stop.signal })) {
        if (type === "session.text.ended" && data?.sessionID && data.text) all.said(data.sessionID, data.text);
        await all.observe(type, data?.sessionID, data?.parentID);
      }
    };
    listen().catch((error) => stop.signal.aborted || console.error("td no longer receives events:", error));
    return async () => {
      stop.abort();
      await all.endAll();
    };
  },
};
