"""A conversation told call by call, and folded by the real engine."""

from itertools import count
from unittest.mock import patch

from hctx_addons.engine import Caller, Engine, ModelRequest
from hctx_addons.engine.summary import summaries
from hctx_addons.engine.wire import WIRES
from hctx_addons.engine.wire.body import dump, load
from hctx_core.config import Config

WAY_BACK = {"name": "mcp__hypercontext__decompress", "input_schema": {"type": "object"}}


class Story:
    def __init__(self, task="Work on the shop."):
        self.messages = [{"role": "user", "content": task}]
        self.engine, self._numbers = Engine(), count(1)

    def call(self, tool, result, error=None, said="", thought="", **arguments):
        call_id = f"call_{next(self._numbers)}"
        blocks = [{"type": "thinking", "thinking": thought}] if thought else []
        blocks += [{"type": "text", "text": said}] if said else []
        blocks.append({"type": "tool_use", "id": call_id, "name": tool, "input": arguments})
        answer = {"type": "tool_result", "tool_use_id": call_id, "content": result}
        self.messages.append({"role": "assistant", "content": blocks})
        self.messages.append({"role": "user", "content": [answer | ({"is_error": error} if error else {})]})

    def run(self, command, result="(no output)", **more):
        self.call("Bash", result, command=command, **more)

    def read(self, path, text, first=1, **more):
        numbered = "\n".join(f"{at:6}\t{line}" for at, line in enumerate(text.split("\n"), first))
        self.call("Read", numbered, file_path=path, **more)

    def edit(self, path, old, new, result="The file has been updated.", **more):
        self.call("Edit", result, file_path=path, old_string=old, new_string=new, **more)

    def reply(self, said, answer):
        self.messages += [{"role": "assistant", "content": said}, {"role": "user", "content": answer}]

    def system(self, text):
        self.messages.append({"role": "system", "content": text})

    def history(self):
        items = list(map(dump, self.messages))
        return self.engine.reader.read("", items, lambda at: WIRES["anthropic"].read(self.messages[at]))

    def known_lines(self):
        """All that the working set could choose from, by file."""
        files = self.engine.files.of(self.history()).files
        return {path: [line for each in file.excerpts for line in each.lines] for path, file in files.items()}

    def fold(self):
        """Folds all that was told so far, behind enough idle steps. Returns what then stands in its place."""
        for _ in range(11):
            self.run(f"cat /logs/{next(self._numbers)}.log | wc", "idle " * 1300)
        body = {"model": "claude-sonnet-4-5", "tools": [WAY_BACK], "messages": self.messages}
        now = next(self._numbers) * 10**5  # the cache has expired, so the fold is free
        request = ModelRequest(WIRES["anthropic"], "turn", "", "", dump(body), Caller(), now)
        self.attempt = self.engine.begin(request, Config())
        assert (self.attempt.reason, self.attempt.new_fold) == ("", True)
        self.attempt.accepted()
        self.forwarded = load(self.attempt.body)["messages"]
        return "\n".join(
            [*(each.text for each in self.attempt.fold.summaries), self.attempt.fold.working_set]
        )

    @patch.object(summaries, "MOST_SUMMARIES", 1)
    def chapter(self):
        """The same, once it is old enough to stand in a chapter."""
        while True:
            for _ in range(8):
                number = next(self._numbers)
                self.reply(f"Part {number} of the idle work is done. " * 20, f"Go on {number}.")
            self.fold()
            if (first := self.attempt.fold.summaries[0]).is_chapter:
                return first.text
