// Calls td's plugin as OpenCode 1.x or 2.x does. It reads one step a line, and answers each with one JSON string.

import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const [version, conversation] = process.argv.slice(2);
const source = readFileSync(".opencode/plugins/td.js", "base64");
const { default: plugin } = await import(`data:text/javascript;base64,${source}`);
const directory = process.cwd();

async function first() {
  const hooks = await plugin.server({ directory, worktree: directory });
  const emit = (type, properties) => hooks.event({ event: { type, properties } });
  return {
    create: (id, parentID) => emit("session.created", { info: { id, parentID, directory } }),
    async request(sessionID) {
      const system = [];
      await hooks["experimental.chat.system.transform"]({ sessionID }, { system });
      return system.join("\n");
    },
    async environment(sessionID) {
      const env = {};
      await hooks["shell.env"]({ cwd: directory, sessionID }, { env });
      return env;
    },
    afterTool: (sessionID) => hooks["tool.execute.after"]({ tool: "bash", sessionID, callID: "1", args: {} }, {}),
    async compact(sessionID) {
      await hooks["experimental.session.compacting"]({ sessionID }, { context: [] });
      await emit("session.compacted", { sessionID });
    },
    async answer(sessionID, text) {
      await hooks["experimental.text.complete"]({ sessionID }, { text });
      await emit("session.idle", { sessionID });
    },
    end: hooks.dispose,
  };
}

async function second() {
  const hooks = {};
  const domain = { hook: async (name, call) => void (hooks[name] = call) };
  let deliver;
  async function* subscribe() {
    for (let handled; ; ) {
      const next = new Promise((resolve) => (deliver = resolve));
      handled?.();
      const { event, done } = await next;
      handled = done;
      yield event;
    }
  }
  const end = await plugin.setup({ location: { directory }, session: domain, tool: domain, event: { subscribe } });
  const emit = (type, data) => new Promise((done) => deliver({ event: { type, data }, done }));
  return {
    create: (sessionID, parentID) => emit("session.created", { sessionID, parentID }),
    async request(sessionID) {
      const system = [];
      await hooks.context({ sessionID, system, messages: [] });
      return system.map((part) => part.text).join("\n");
    },
    environment: async (sessionID) => ({ OPENCODE_SESSION_ID: sessionID }),
    afterTool: (sessionID) => hooks["execute.after"]({ tool: "shell", sessionID, status: "completed" }),
    async compact(sessionID) {
      await hooks.compaction({ sessionID, system: [], messages: [] });
      await emit("session.compaction.ended", { sessionID });
    },
    async answer(sessionID, text) {
      await emit("session.text.ended", { sessionID, text });
      await emit("session.execution.succeeded", { sessionID });
    },
    end,
  };
}

const host = await (version === "1" ? first() : second());
const steps = {
  async start() {
    await host.create(conversation);
    return host.request(conversation);
  },
  async shell(command) {
    const env = { ...process.env, ...(await host.environment(conversation)) };
    const output = execSync(command, { env, encoding: "utf8", stdio: "pipe" });
    await host.afterTool(conversation);
    return output;
  },
  async compact() {
    await host.compact(conversation);
    return host.request(conversation);
  },
  async subagent(lastMessage) {
    await host.create("child", conversation);
    const context = await host.request("child");
    await host.answer("child", lastMessage);
    return context;
  },
  end: () => host.end().then(() => ""),
};
for await (const line of createInterface({ input: process.stdin })) {
  const [step, text] = JSON.parse(line);
  console.log(JSON.stringify(await steps[step](text)));
}
