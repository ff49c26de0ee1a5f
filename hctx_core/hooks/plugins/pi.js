export default function (pi) {
  const send = (event, context, more) =>
    hook(event, { cwd: context.cwd, session_id: context.sessionManager.getSessionId(), ...more });
  const call = (event) => ({ tool_name: event.toolName, tool_use_id: event.toolCallId, tool_input: event.input });
  let waiting; // what the start of the session gave back, until there is a prompt to send it with

  pi.on("session_start", async (_, context) => {
    waiting = (await send("SessionStart", context, { source: "resume" })).additionalContext;
  });
  pi.on("before_agent_start", async ({ prompt }, context) => {
    const content = (await send("UserPromptSubmit", context, { prompt })).additionalContext ?? waiting;
    waiting = undefined;
    if (content) return { message: { customType: "hypercontext", content, display: false } };
  });
  pi.on("tool_call", async (event, context) => {
    const answer = await send("PreToolUse", context, call(event));
    if (answer.permissionDecision === "deny") return { block: true, reason: answer.permissionDecisionReason };
  });
  pi.on("tool_result", async (event, context) => {
    const response = { content: event.content, isError: event.isError };
    const text = (await send("PostToolUse", context, { ...call(event), tool_response: response })).updatedToolOutput;
    if (text) return { content: [{ type: "text", text }], details: event.details, isError: event.isError };
  });
  pi.on("session_compact", async (_, context) => void (await send("PreCompact", context, {})));
  pi.on("agent_end", async (_, context) => void (await send("Stop", context, {})));
}
