"""Agent conversations of any length, made from the source of this Python's standard library."""

import json
import random
import sysconfig
from pathlib import Path

LIBRARY = Path(sysconfig.get_path("stdlib"))
TOOLS = [
    {"name": name, "description": "Use it with care. " * 100, "input_schema": {"type": "object"}}
    for name in ("Read", "Edit", "Bash", "mcp__hypercontext__decompress")
]
MARK = {"cache_control": {"type": "ephemeral"}}


class Conversation:
    """In Anthropic's format. Each message is encoded once, so that building a request costs little."""

    def __init__(self, seed, folder=None):
        self.system = "You are a coding agent." + (f"\nWorking directory: {folder}\n" if folder else "")
        self.random, self.steps = random.Random(seed), 0
        self.files = sorted(LIBRARY.glob("*.py"))
        self.read = []
        self.messages = [json.dumps({"role": "user", "content": f"Tidy the library, pass {seed}."}).encode()]
        self.last = None
        self.size = 0

    def _call(self):
        roll = self.random.random()
        if roll < 0.3 and self.read:
            path, lines = self.random.choice(self.read[-12:])
            at = self.random.randrange(len(lines))
            old = "\n".join(lines[at : at + 5])
            return (
                "Edit",
                {"file_path": path, "old_string": old, "new_string": f"{old}  # checked"},
                "Updated.",
            )
        file = self.random.choice(self.files)
        lines, path = file.read_text("utf-8", "replace").split("\n"), f"/home/dev/python/Lib/{file.name}"
        if roll < 0.6:
            hits = [
                f"{file.name}:{number}:{line}" for number, line in enumerate(lines, 1) if "raise " in line
            ]
            return "Bash", {"command": f"grep -n 'raise ' {file.name}"}, "\n".join(hits[:30]) or "None."
        first = self.random.randrange(max(1, len(lines) - 120))
        self.read.append((path, shown := lines[first : first + 120]))
        text = "\n".join(f"{number:6}\t{line}" for number, line in enumerate(shown, first + 1))
        return "Read", {"file_path": path, "offset": first + 1, "limit": 120}, text

    def step(self):
        self.steps += 1
        if self.last:
            self.messages.append(json.dumps({"role": "user", "content": [self.last]}).encode())
        if self.steps % 25 == 0:
            said, self.last = (
                {"type": "text", "text": "That part is done."},
                {"type": "text", "text": "Go on."},
            )
        else:
            name, arguments, output = self._call()
            said = {"type": "tool_use", "id": f"toolu_{self.steps}", "name": name, "input": arguments}
            self.last = {"type": "tool_result", "tool_use_id": said["id"], "content": output}
        self.messages.append(json.dumps({"role": "assistant", "content": [said]}).encode())
        self.size += len(self.messages[-1]) + len(json.dumps(self.last))

    def body(self):
        head = {"model": "claude-opus-5-6", "max_tokens": 1000, "stream": True, "tools": TOOLS}
        head["system"] = [{"type": "text", "text": self.system, **MARK}]
        last = json.dumps({"role": "user", "content": [self.last | MARK]}).encode()
        return json.dumps(head).encode()[:-1] + b', "messages": [' + b",".join([*self.messages, last]) + b"]}"
