"""What a summary's reference opens: every word of its steps, long pieces under references of their own."""

import base64
import binascii
import difflib
import json
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from hctx_addons.engine.fold import Summary
from hctx_addons.engine.history.shape import Attachment, Part
from hctx_addons.engine.history.step import Exchange, Step
from hctx_addons.engine.history.verbatim import passing_notices
from hctx_core.calls.edits import Edit
from hctx_core.digest import digest
from hctx_core.digest.excerpt import clip
from hctx_core.original import Child, Kind, Original
from hctx_core.text import to_bytes

INLINE = 400  # characters; a longer output gets a reference
_INLINE_WORDS = 4000  # the same for what the user or the model wrote
_LONGEST_PATH, _LONGEST_DIFF = 200, 40_000
# A text with such a line gets a reference too, or the line would pass for one of our headings.
_HEADING = re.compile(r"^(?:## step \d|### (?:assistant|user|client|call:|result))", re.MULTILINE)


class Page:
    """A text in the making, some spans of which stand for other originals."""

    def __init__(self) -> None:
        self._content = bytearray()
        self._children: list[Child] = []

    def write(self, text: str, stands_for: str | None = None) -> None:
        start = len(self._content)
        self._content += to_bytes(text)
        if stands_for:
            self._children.append(Child(stands_for, start, len(self._content)))
        self._content += b"\n"

    def mention(self, ref: str) -> None:
        self._children.append(Child(ref))

    def finish(self, kind: Kind, first: int, end: int) -> Original:
        return Original(
            bytes(self._content), kind, f"steps {first + 1}-{end}", children=tuple(self._children)
        )


class Archive:
    """The originals that must be stored before a fold is sent. Children come before their parents."""

    def __init__(self) -> None:
        self.originals: dict[str, Original] = {}
        self.unlisted: set[str] = set()  # these only repeat others, so a search is not to find them

    def _keep(self, original: Original) -> str:
        self.originals.setdefault(original.ref, original)
        return original.ref

    def text(self, text: str, title: str) -> str:
        return self._keep(Original(to_bytes(text), title=clip(" ".join(title[:400].split()), 200)))

    def output(self, exchange: Exchange) -> str:
        return self.text(_readable(exchange), exchange.title)

    def attachment(self, attachment: Attachment) -> str:
        try:
            content = base64.b64decode(attachment.base64, validate=True)
        except (binascii.Error, ValueError):
            return self.text(attachment.base64, attachment.media_type)
        return self._keep(Original(content, "media", attachment.media_type, attachment.media_type))

    def episode(self, steps: list[Step], mentioned: Iterable[str] = ()) -> str:
        page = Page()
        for step in steps:
            page.write(f"## step {step.number + 1}")
            self._write_parts(page, "assistant", step.assistant)
            for exchange in (*step.exchanges, *step.held):
                self._write_exchange(page, exchange)
            self._write_parts(page, "user", step.user)
            self._write_parts(page, "client", passing_notices(step))
        for ref in mentioned:
            page.mention(ref)
        return self._keep(page.finish("episode", steps[0].number, steps[-1].number + 1))

    def chapter(self, summaries: list[Summary], mentioned: Iterable[str] = ()) -> str:
        page = Page()
        for summary in summaries:
            page.write(summary.text, stands_for=summary.ref)
        for ref in mentioned:
            page.mention(ref)
        return self._keep_unlisted(page.finish("chapter", summaries[0].first, summaries[-1].end))

    def file_history(self, path: str, edits: list[tuple[int, Edit]], earlier: str | None) -> str:
        """Each edit with its step, as a diff."""
        page = Page()
        if earlier:
            page.write(f"[the edits before these: {earlier}]", stands_for=earlier)
        for step, edit in edits:
            page.write(f"## step {step + 1}: {'wrote' if edit.old is None else 'edited'} {path}")
            page.write(edit.new if edit.old is None else _diff(edit.old, edit.new))
        original = page.finish("text", edits[0][0], edits[-1][0] + 1)
        return self._keep_unlisted(replace(original, title=clip(f"edits to {path}", 200)))

    def _keep_unlisted(self, original: Original) -> str:
        self.unlisted.add(original.ref)
        return self._keep(original)

    def _write_parts(self, page: Page, speaker: str, parts: Iterable[Part]) -> None:
        for part in parts:
            if part.text or part.attachments:
                page.write(f"### {speaker}" + ("" if part.kind == "text" else f" ({part.kind})"))
                self._write(page, part.text, speaker, INLINE if part.kind == "thinking" else _INLINE_WORDS)
                self._write_attachments(page, part.attachments)

    def _write_exchange(self, page: Page, exchange: Exchange) -> None:
        title = exchange.title
        page.write(f"### call: {exchange.tool}")
        for key, value in leaves(exchange.arguments):
            if len(value) > _INLINE_WORDS or "\n" in value:
                page.write(f"{key}:")
                self._write(page, value, title, _INLINE_WORDS)
            else:
                page.write(f"{key}: {value}")
        if (result := exchange.result) is not None:
            page.write("### result (failed)" if exchange.went_wrong else "### result")
            self._write(page, result, title, INLINE, exchange.read.path if exchange.read else title)
            self._write_attachments(page, exchange.attachments)
            if len(exchange.output) > INLINE and exchange.unwrapped.is_encoded:
                page.mention(self.output(exchange))

    def _write(self, page: Page, text: str, title: str, inline: int, source: str = "") -> None:
        if len(text) > inline or _HEADING.search(text):
            ref, short = self.text(text, title), digest(text, INLINE, source or title)
            page.write(f"[{short.describe()}: {ref}]\n{short.quote()}".rstrip("\n"), stands_for=ref)
        elif text:
            page.write(text)

    def _write_attachments(self, page: Page, attachments: Iterable[Attachment]) -> None:
        for attachment in attachments:
            ref = self.attachment(attachment)
            page.write(f"[{attachment.media_type}: {ref}]", stands_for=ref)


def _readable(exchange: Exchange) -> str:
    """The result as it came, unless the client escaped it inside JSON."""
    return exchange.output if exchange.unwrapped.is_encoded else exchange.result or ""


def _diff(old: str, new: str) -> str:
    if len(old) + len(new) > _LONGEST_DIFF:  # comparing takes quadratic time
        return "\n".join(
            f"{mark}{line}" for mark, text in (("-", old), ("+", new)) for line in text.split("\n")
        )
    return "\n".join(list(difflib.unified_diff(old.split("\n"), new.split("\n"), lineterm=""))[3:])


def leaves(value: Any, name: str = "") -> Iterable[tuple[str, str]]:
    """Each string as it is, under its path, so that code in an argument comes back unescaped."""
    if len(name) > _LONGEST_PATH:  # so deep that going on could exhaust the stack
        yield name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    elif isinstance(value, dict) and (value or not name):
        for key, member in value.items():
            yield from leaves(member, f"{name}.{key}" if name else key)
    elif isinstance(value, list) and value:
        for index, element in enumerate(value):
            yield from leaves(element, f"{name}[{index}]")
    else:
        yield name, value if isinstance(value, str) else json.dumps(value)
