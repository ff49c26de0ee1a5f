// These were only for OpenCode's own start, which is over once plugins load.
if (process.env.HYPERCONTEXT_SET_NPM_RETRIES) {
  delete process.env.HYPERCONTEXT_SET_NPM_RETRIES;
  delete process.env.npm_config_fetch_retries;
}

export const HyperContext = async ({ client, directory }) => {
  const identities = new Map();
  const started = new Set();

  // A sub-agent has a session of its own, whose parent is the user's.
  async function identify(id) {
    if (!identities.has(id)) {
      const found = await client.session.get({ path: { id } }).catch(() => undefined);
      const parent = found?.data?.parentID;
      const isMain = found?.data && !parent;
      identities.set(id, isMain ? { session_id: id } : { session_id: parent ?? id, agent_id: id });
    }
    return identities.get(id);
  }
  const send = async (event, id, more) => hook(event, { cwd: directory, ...(await identify(id)), ...more });
  const call = (input, args) => ({ tool_name: input.tool, tool_use_id: input.callID, tool_input: args });

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      // The first message that this process sees: a new session has nothing to give back.
      const start = started.has(sessionID) ? {} : await send("SessionStart", sessionID, { source: "resume" });
      started.add(sessionID);
      const prompt = typed.map((part) => part.text).join("\n");
      const answer = await send("UserPromptSubmit", sessionID, { prompt, prompt_id: message.id });
      const text = start.additionalContext ?? answer.additionalContext;
      if (text && typed.length) parts.push({ ...typed[0], id: `${typed[0].id}h`, text, synthetic: true });
    },
    "tool.execute.before": async (input, output) => {
      const answer = await send("PreToolUse", input.sessionID, call(input, output.args));
      if (answer.permissionDecision === "deny") throw new Error(answer.permissionDecisionReason);
    },
    "tool.execute.after": async (input, output) => {
      if (!output) return;
      // The result of an MCP tool is still a list of blocks here.
      const isText = typeof output.output === "string";
      const response = isText ? { output: output.output, exitCode: output.metadata?.exit } : output;
      const payload = { ...call(input, input.args), tool_response: response };
      const answer = await send("PostToolUse", input.sessionID, payload);
      const { updatedToolOutput: replaced, additionalContext: added } = answer;
      if (isText) output.output = (replaced ?? output.output) + (added ? `\n\n${added}` : "");
      else if (Array.isArray(output.content)) {
        if (replaced) output.content = [{ type: "text", text: replaced }];
        if (added) output.content.push({ type: "text", text: added });
      }
    },
    "experimental.session.compacting": async ({ sessionID }) => {
      await send("PreCompact", sessionID, {});
    },
    event: async ({ event }) => {
      if (event.type === "session.idle") await send("Stop", event.properties.sessionID, {});
    },
  };
};
