// Written by `td setup`, which replaces this file. Delete this line to keep your edits.
// Passes OpenCode's events to `td hook opencode`. OpenCode 1.x calls `server`, and 2.x calls `setup`.

import { execFile } from "node:child_process";

/**
 * The parts of OpenCode's interfaces that this module uses.
 * @typedef {{ sessionID: string }} InSession
 * @typedef {{ command?: string, filePath?: string, patchText?: string, todos?: unknown }} Arguments
 * @typedef {InSession & { tool: string, callID?: string, args?: Arguments }} ToolCall
 * @typedef {{ output?: string, metadata?: { exit?: number | null } }} Result1
 * @typedef {{ exitCode?: number, output?: string }} Result2
 * @typedef {ToolCall & { input?: Arguments, status?: string, result?: { output?: Result2 } }} ToolCall2
 * @typedef {{ type: string, text?: string, synthetic?: boolean, ignored?: boolean }} Part
 * @typedef {{ id: string, providerID: string, limit?: { context?: number } }} Model
 * @typedef {{ name?: string, message?: string, data?: { statusCode?: number, message?: string } }} Failure
 * @typedef {object} Info A session's, or a message's.
 * @property {string} id
 * @property {string} [sessionID]
 * @property {string} [parentID]
 * @property {string} [providerID]
 * @property {string} [modelID]
 * @property {{ completed?: number }} [time]
 * @property {object} [tokens]
 * @typedef {{ type: string, properties?: { sessionID?: string, info?: Info, error?: Failure } }} Event1
 * @typedef {{ type: string, data?: { sessionID?: string, parentID?: string, text?: string, error?: Failure } }} Event2
 * @typedef {InSession & { system: { type: "text", text: string }[] }} Request2
 * @typedef {object} Context2
 * @property {{ directory: string }} location
 * @property {{ hook(name: "context" | "compaction", call: (request: Request2) => Promise<void>): Promise<unknown> }} session
 * @property {{ hook(name: "execute.after", call: (call: ToolCall2) => Promise<void>): Promise<unknown> }} tool
 * @property {{ subscribe(options: { signal: AbortSignal }): AsyncIterable<Event2> }} event
 */

/** The tools that may change files, and `todowrite`. */
const REPORTED_TOOLS = /edit|write|patch|bash|shell/i;
/** The person stops a turn with the first, and OpenCode answers the second by compacting. */
const HARMLESS_ERRORS = ["MessageAbortedError", "ContextOverflowError"];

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
  }).catch(() => "");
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
  /**
   * What td has added to a conversation's context since its latest prompt.
   * @type {Map<string, string>}
   */
  notes = new Map();
  /**
   * The size of each model's context.
   * @type {Map<string, number | undefined>}
   */
  limits = new Map();
  /**
   * The latest answer of each conversation whose tokens td has been told.
   * @type {Map<string, string>}
   */
  counted = new Map();
  /**
   * The conversations whose next text is a summary.
   * @type {Set<string>}
   */
  compacting = new Set();
  /**
   * The conversations whose turn ended with an error.
   * @type {Set<string>}
   */
  failed = new Set();
  /** OpenCode does not wait for an event's handler, so each call of td waits for the one before. */
  latest = Promise.resolve("");

  /** @param {string} directory */
  constructor(directory) {
    this.directory = directory;
  }

  /** @param {string} id @param {string} event @param {object} [fields] */
  send(id, event, fields) {
    const parent = this.parents.get(id);
    const who = parent ? { session_id: parent, agent_id: id } : { session_id: id };
    this.latest = this.latest.then(() => ask(this.directory, { hook_event_name: event, ...who, ...fields }));
    return this.latest;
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

  /** The system text for a request to the model. @param {string} id @param {Model} [model] */
  async system(id, model) {
    if (model) this.limits.set(`${model.providerID}/${model.id}`, model.limit?.context);
    this.failed.delete(id);
    return [await this.context(id), this.notes.get(id)].filter(Boolean).join("\n");
  }

  /** @param {string} id @param {string} text */
  note(id, text) {
    if (text) this.notes.set(id, text);
  }

  /** @param {string} id @param {Part[]} parts */
  async prompted(id, parts) {
    await this.context(id);
    this.notes.delete(id);
    this.failed.delete(id);
    if (this.parents.has(id)) return;
    const typed = parts.filter((part) => part.type === "text" && !part.synthetic && !part.ignored);
    this.note(id, await this.send(id, "UserPromptSubmit", { prompt: typed.map((part) => part.text).join("\n") }));
  }

  /**
   * Returns what td has to tell the agent.
   * @param {ToolCall} call
   * @param {{ exit_code?: number | null, output?: string }} response
   * @param {"PostToolUse" | "PostToolUseFailure"} event
   */
  async afterTool({ sessionID, tool, callID, args }, response, event = "PostToolUse") {
    if (!REPORTED_TOOLS.test(tool)) return "";
    const { command, filePath, patchText, todos } = args ?? {};
    return this.send(sessionID, event, {
      tool_name: tool,
      tool_use_id: callID,
      tool_input: { command, filePath, patchText, todos },
      tool_response: response,
    });
  }

  /** @param {InSession} request */
  async beforeCompaction({ sessionID }) {
    this.compacting.add(sessionID);
    await this.send(sessionID, "PreCompact");
  }

  /** @param {string} id @param {string} text */
  async said(id, text) {
    if (!this.contexts.has(id) || this.compacting.has(id) || !text.trim()) return;
    if (this.parents.has(id)) this.lastMessages.set(id, text);
    else this.note(id, await this.send(id, "AssistantMessage", { text }));
  }

  /** @param {Info} message */
  async updated({ id: message_id, sessionID: id, providerID, modelID, time, tokens }) {
    if (!id || !this.contexts.has(id) || this.parents.has(id)) return;
    if (!time?.completed || !tokens || this.counted.get(id) === message_id) return;
    this.counted.set(id, message_id);
    const context_window = { context_window_size: this.limits.get(`${providerID}/${modelID}`) };
    this.note(id, await this.send(id, "AssistantMessage", { message_id, tokens, context_window }));
  }

  /** @param {string | undefined} id @param {Failure} [error] */
  async fail(id, { name, message, data } = {}) {
    if (!id || !this.contexts.has(id) || this.parents.has(id)) return;
    if (this.failed.has(id) || HARMLESS_ERRORS.includes(name ?? "")) return;
    this.failed.add(id);
    // The rest of an error has the service's headers, which td has no use for.
    const error = { name, data: { statusCode: data?.statusCode, message: data?.message ?? message } };
    await this.send(id, "StopFailure", { error });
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
        this.compacting.delete(id);
        this.notes.delete(id);
        await this.start(id, "compact");
        break;
      case "session.idle":
      case "session.execution.succeeded":
      case "session.execution.failed":
      case "session.execution.interrupted":
        this.compacting.delete(id);
        if (this.failed.has(id)) break;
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
    const memories = [this.contexts, this.lastMessages, this.notes, this.counted, this.compacting, this.failed];
    for (const memory of memories) memory.delete(id);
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
      event: async ({ event: { type, properties } }) => {
        const { sessionID, info, error } = properties ?? {};
        if (type === "message.updated" && info) await all.updated(info);
        else if (type === "session.error") await all.fail(sessionID, error);
        else await all.observe(type, sessionID ?? info?.id, info?.parentID);
      },
      /** @param {InSession} input @param {{ parts: Part[] }} output */
      "chat.message": ({ sessionID }, { parts }) => all.prompted(sessionID, parts),
      /** @param {Partial<InSession> & { model?: Model }} input @param {{ system: string[] }} output */
      "experimental.chat.system.transform": async ({ sessionID, model }, output) => {
        const text = sessionID && (await all.system(sessionID, model));
        if (text) output.system.push(text);
      },
      /** @param {InSession} input */
      "experimental.session.compacting": (input) => all.beforeCompaction(input),
      /** @param {InSession} input @param {{ text: string }} output */
      "experimental.text.complete": ({ sessionID }, { text }) => all.said(sessionID, text),
      /** @param {Partial<InSession>} input @param {{ env: Record<string, string> }} output */
      "shell.env": async ({ sessionID }, output) => {
        if (sessionID) output.env.OPENCODE_SESSION_ID = sessionID;
      },
      /** @param {ToolCall} call @param {Result1 | undefined} result */
      "tool.execute.after": async (call, result) => {
        const text = await all.afterTool(call, { exit_code: result?.metadata?.exit, output: result?.output });
        if (typeof result?.output !== "string") all.note(call.sessionID, text);
        else if (text) result.output += `\n\n<system-reminder>\n${text}\n</system-reminder>`;
      },
      dispose: () => all.endAll(),
    };
  },

  /** @param {Context2} ctx */
  async setup(ctx) {
    const all = new Conversations(ctx.location.directory);
    await ctx.session.hook("context", async ({ sessionID, system }) => {
      const text = await all.system(sessionID);
      if (text) system.push({ type: "text", text });
    });
    await ctx.session.hook("compaction", (request) => all.beforeCompaction(request));
    await ctx.tool.hook("execute.after", async (call) => {
      const result = call.result?.output;
      const response = { exit_code: result?.exitCode, output: result?.output };
      const event = call.status === "error" ? "PostToolUseFailure" : "PostToolUse";
      all.note(call.sessionID, await all.afterTool({ args: call.input, ...call }, response, event));
    });

    const stop = new AbortController();
    const listen = async () => {
      for await (const { type, data } of ctx.event.subscribe({ signal: stop.signal })) {
        if (type === "session.text.ended" && data?.sessionID && data.text) await all.said(data.sessionID, data.text);
        if (type === "session.execution.failed") await all.fail(data?.sessionID, data?.error);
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
