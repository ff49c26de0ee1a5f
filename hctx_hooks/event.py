"""One event, whichever client sent it. Fields are looked up under every name that some client uses."""

import os

from hctx_core.calls import kinds
from hctx_core.calls.kinds import first_text
from hctx_core.hooks import files, notes
from hctx_core.hooks.dialects import DIALECTS, TOOL_FAILED
from hctx_hooks.json_fields import dumps, fields_of

_TEXT_FIELDS = ("stdout", "output", "result", "llmContent", "textResultForLlm", "content", "text")
_EXIT_FIELDS = ("exitCode", "exit_code", "exit_status")
_UNRESTRICTED_AGENTS = ("general-purpose", "cli")  # the second is CodeBuddy's main one


class Event:
    def __init__(self, client: str, name: str, given: bytes) -> None:
        self.client, self.name, self.dialect = client, name, DIALECTS[client]
        self.fields = fields = fields_of(given)
        roots = self._first("workspace_roots", "workspacePaths")
        root = roots[0] if isinstance(roots, list) and roots else ""
        stated = first_text(fields, "cwd") or str(root)
        # JSON cannot spell a name that is not UTF-8, and clients put U+FFFD for its bytes.
        self.cwd = stated if stated and "\ufffd" not in stated else os.getcwd()
        named = first_text(fields, "session_id", "sessionId", "conversation_id", "conversationId")
        self.session = named or f"{client}-{files.key_of(self.cwd)}"
        self.agent = first_text(fields, "agent_id")  # empty for the main one
        call = fields_of(fields.get("toolCall"))
        self.tool = first_text(fields, "tool_name", "toolName") or first_text(call, "name")
        self.kind = kinds.kind_of(self.tool)
        self.arguments = fields_of(self._first("tool_input", "toolArgs") or call.get("args"))
        self.call_id = first_text(fields, "tool_use_id", "tool_call_id", "call_id")
        self.response = self._first("tool_response", "toolResult", "tool_output", "error", "error_message")
        if "tool_output" in fields:  # Cursor sends the response as a string of JSON
            self.response = fields_of(self.response) or self.response
        has_blocks = isinstance(self.response, dict) and isinstance(self.response.get("content"), list)
        if has_blocks and not self.kind and self.dialect.bare_mcp_names:
            self.kind = kinds.MCP

    def _first(self, *keys: str) -> object:
        return next((self.fields[key] for key in keys if self.fields.get(key)), None)

    @property
    def is_from_another_client(self) -> bool:
        """Cursor also runs the hooks in Claude Code's settings, and would be sent answers meant for that."""
        others = (each for each in DIALECTS.values() if each is not self.dialect and each.own_field)
        return any(each.own_field in self.fields for each in others)

    @property
    def folder(self) -> str:
        """Where the session and its MCP server started. The agent may have changed folder since."""
        return os.path.abspath(notes.folder_of(self.session).read() or self.cwd)

    @property
    def may_lack_tools(self) -> bool:
        """An agent with a definition of its own has only the tools that the definition lists."""
        kind = first_text(self.fields, "agent_type")
        return bool(self.agent or kind) and kind not in _UNRESTRICTED_AGENTS

    @property
    def call_key(self) -> str:
        """A command is the same call whatever description or timeout comes with it."""
        return files.key_of(self.tool, kinds.command_of(self.arguments) or sorted(self.arguments.items()))

    @property
    def prompt(self) -> str:
        text = _text_in(self._first("submitted_prompt", "prompt", "user_prompt"))
        # Gemini puts the context that our SessionStart hook added in front of the user's words.
        return text.partition("</hook_context>")[2].lstrip() if text.startswith("<hook_context>") else text

    @property
    def last_message(self) -> str:
        return first_text(self.fields, "last_assistant_message", "prompt_response")

    @property
    def text_field(self) -> str:
        """The field of the tool's response that holds its text."""
        response = self.response if isinstance(self.response, dict) else {}
        return next((key for key in _TEXT_FIELDS if isinstance(response.get(key), str | list)), "")

    @property
    def output(self) -> str:
        if not isinstance(self.response, dict):
            return _text_in(self.response)
        if not self.text_field:
            return dumps(self.response)
        streams = _text_in(self.response[self.text_field]), first_text(self.response, "stderr")
        return "\n".join(filter(None, streams))

    @property
    def is_only_text(self) -> bool:
        """Whether `output` is all that the model would get."""
        response = self.response
        if isinstance(response, dict):
            if response.get("isImage") or response.get("interrupted"):
                return False
            response = response.get(self.text_field)
        if isinstance(response, list):
            return all(first_text(block, "type") == "text" for block in response)
        return isinstance(response, str)

    @property
    def exit_code(self) -> int | None:
        response = self.response if isinstance(self.response, dict) else {}
        return next((code for key in _EXIT_FIELDS if type(code := response.get(key)) is int), None)

    @property
    def outcome(self) -> str:
        """ "passed", "failed", or empty where the client does not say."""
        response = self.response if isinstance(self.response, dict) else {}
        marks = (self.exit_code, response.get("isError"), response.get("error"), self.fields.get("error"))
        if self.name == TOOL_FAILED or any(marks) or response.get("resultType") == "failure":
            return "failed"
        if self.arguments.get("run_in_background") or response.get("backgroundTaskId"):
            return ""
        if self.text_field == "llmContent":  # Gemini and Qwen put the exit code into the text
            _, found, code = self.output[-400:].rpartition("\nExit Code: ")
            return "failed" if found and code[:1] in "123456789" else "passed"
        return "passed" if response and not response.get("interrupted") else ""


def _text_in(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(filter(None, (first_text(block, "text") for block in value)))
    return value if isinstance(value, str) else ""
