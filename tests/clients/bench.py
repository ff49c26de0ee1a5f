"""A project, a user behind a company proxy, and a scripted model that reads the project's files."""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from hctx_addons.engine.history.shape import HELD
from hctx_cli.simulator.provider import Reply
from tests.internet import Internet

TASK = "Read the notes one by one."
MOST_STEPS = 120


def note(number):
    lines = [
        f"note {number} line {line}: the quick brown fox 跳过 the lazy dog again and again"
        for line in range(100)
    ]
    lines[70] = f"SHOP_API_KEY=made-up-{number}"  # comes back only if the server knows whose history it is
    return lines


def is_a_turn(prompt):
    """Not a title, a classifier or Qwen's memory agent."""
    return bool(prompt.tools) and "memory extraction subagent" not in prompt.text


def was_held(prompt):
    """The model's last call was of a folded tool, so it is to make that call again."""
    exchanged = [piece for piece in prompt.pieces if piece.kind == "result" or piece.role == "assistant"]
    return bool(exchanged) and exchanged[-1].text.startswith(HELD)


def episodes(prompt):
    return re.findall(r"<(?:episode|chapter) ctx://\w+", prompt.text)


@dataclass
class Bench:
    internet: Internet
    project: Path
    hctx: object

    def __post_init__(self):
        self.provider = self.internet.provider
        self.provider.window = 1_000_000
        self.project.mkdir()
        for number in range(MOST_STEPS):
            (self.project / f"note{number}.txt").write_text("\n".join(note(number)) + "\n", encoding="utf-8")
        self.notes_read = 0
        self.faults = []  # the script runs in the provider's thread, where an assertion would be lost

    @property
    def turns(self):
        return [each for each in self.provider.received if is_a_turn(each.prompt) and not each.counts_only]

    def set_up(self, driver):
        for name, content in driver.files.items():
            file = Path.home() / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")

    def run(self, driver, replies, *arguments, launched=True, check=True):
        """`replies` generates the model's replies. It may look at `self.prompt`, which each answers."""

        def script(prompt):
            if not is_a_turn(prompt):
                return Reply("{}")
            if not was_held(prompt):
                self.prompt = prompt
                self.reply = next(replies, Reply("All done."))
            return self.reply

        self.provider.script = script
        launch = [sys.executable, "-P", "-m", "hctx_cli", "launch", driver.client]
        result = subprocess.run(
            [*(launch if launched else [driver.program]), *(arguments or [*driver.arguments, TASK])],
            cwd=self.project,
            env=os.environ | self.internet.variables() | driver.variables | {"PWD": str(self.project)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=600 if sys.platform == "win32" else 180,
            check=False,
        )
        assert [
            each.refusal
            for each in self.provider.received
            if each.refusal and each.refusal.status not in (404, 426)
        ] == []
        assert self.faults == [], self.faults
        if check:
            assert (result.returncode, "All done." in result.stdout) == (0, True), result.stderr[-1000:]
            assert next(replies, None) is None, "the client stopped before the script did"
        return result

    def read_notes(self, driver, until):
        while not until():
            if self.notes_read == MOST_STEPS:
                self.faults.append("the notes ran out")
                return
            self.notes_read += 1
            yield Reply(calls=(driver.read(str(self.project / f"note{self.notes_read - 1}.txt")),))

    def recall_first_note(self, driver):
        """By the reference that the model sees beside that note's name."""
        if found := re.search(r"note0\.txt.*?(ctx://\w+)", self.prompt.text):
            yield Reply(calls=(driver.recall(found[1]),))
        else:
            self.faults.append("the first note has no reference")

    def first_note_came_back(self):
        answer = self.turns[-1].prompt.of_kind("result")[-1].text
        return [line for line in note(0) if line not in answer] == []
