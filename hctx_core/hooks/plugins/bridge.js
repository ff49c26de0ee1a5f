// Written by HyperContext. It hands each event to the same program that other clients run as a hook.
import { execFile } from "node:child_process";

// Resolves to the hook's answer. Whatever goes wrong, that is {} and the client carries on.
function hook(event, payload) {
  return new Promise((resolve) => {
    const options = { timeout: 15000, windowsHide: true, maxBuffer: 1 << 26 };
    const child = execFile(COMMAND[0], [...COMMAND.slice(1), event], options, (_, stdout) => resolve(stdout));
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(payload));
  })
    .then((stdout) => JSON.parse(stdout).hookSpecificOutput ?? {})
    .catch(() => ({}));
}
