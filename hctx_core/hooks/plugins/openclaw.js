export default function (api) {
  const send = (event, context, more) =>
    hook(event, { cwd: context?.workspaceDir, session_id: context?.sessionId ?? context?.sessionKey, ...more });
  const call = (event) => ({ tool_name: event.toolName, tool_use_id: event.toolCallId, tool_input: event.params });

  api.on("before_prompt_build", async ({ prompt }, context) => {
    const text = (await send("UserPromptSubmit", context, { prompt })).additionalContext;
    if (text) return { prependContext: text };
  });
  api.on("before_tool_call", async (event, context) => {
    const answer = await send("PreToolUse", context, call(event));
    if (answer.permissionDecision === "deny") return { block: true, blockReason: answer.permissionDecisionReason };
  });
  api.on("after_tool_call", async (event, context) => {
    await send("PostToolUse", context, { ...call(event), tool_response: event.result, error: event.error });
  });
  api.on("before_compaction", async (_, context) => void (await send("PreCompact", context, {})));
}
