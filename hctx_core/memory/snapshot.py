"""Where a session stands, in at most 2 KB. It only quotes; what does not fit is behind one reference."""

from typing import NamedTuple

from hctx_core.digest.excerpt import fence
from hctx_core.index import originals
from hctx_core.index.originals import UNLISTED, Holder
from hctx_core.memory.commands import TEST
from hctx_core.memory.journal import Entry, Kind, newest
from hctx_core.memory.spool import drain
from hctx_core.original import Child, Original

LARGEST = 2000  # bytes

_HEADING = "HyperContext's record of this session, as it stood before this point:"
_SAID = "» "  # marks the user's words. Gemini and Qwen would escape the usual ">".
_SHORT_PROMPT = 24  # bytes; "continue" and "继续" say nothing without the request before them
_MOST_LISTED = 200


class Section(NamedTuple):
    heading: str
    items: list[str]  # the most important first
    share: int  # bytes that it may take before the sections after it have had theirs
    cuttable: bool = False  # its first item may be shown in part
    reversed: bool = False  # its items are shown in the opposite order, so that the latest comes last


class Snapshot(NamedTuple):
    full: str
    minimal: str  # the user's words only
    pointer: str


def take_snapshot(project: str, session: str) -> Snapshot | None:
    drain()
    sections = _sections(session)
    if not any(section.items for section in sections):
        return None
    everything = _everything(session, sections)
    originals.store([everything], Holder(project, session, UNLISTED))
    rest = f"All of it, with earlier requests, git operations and findings: decompress {everything.ref}"
    room = LARGEST - len(f"{_HEADING}\n\n{rest}".encode())
    return Snapshot(
        "\n".join([_HEADING, *_fitted(sections, room), rest]),
        "\n".join([_HEADING, *_fitted(sections[:3], room // 2), rest]),
        f"HyperContext has this session's requests, tasks, files and errors: decompress {everything.ref}",
    )


def _sections(session: str) -> list[Section]:
    def lines(kind: Kind) -> list[str]:
        return [entry.line for entry in newest(session, kind)]

    prompts = lines("prompt")
    is_short = prompts and len(prompts[0].encode()) < _SHORT_PROMPT
    before = [prompt for prompt in prompts if is_short and len(prompt.encode()) >= _SHORT_PROMPT][:1]
    tasks = [*reversed(lines("task")), *"".join(lines("to-do list")).splitlines()]
    tasks.sort(key=lambda task: not task.startswith("[in_progress]"))
    errors = newest(session, "error")
    failing = [error for error in errors if error.subject.startswith(TEST)][:1] or errors[:1]
    return [
        Section("The user's last request:", [fence(text, _SAID) for text in prompts[:1]], 560, cuttable=True),
        Section("An earlier request:", [fence(text, _SAID) for text in before], 480, cuttable=True),
        Section(
            "Earlier words of the user that read as lasting instructions (later words win):",
            [fence(line, _SAID) for line in lines("instruction")],
            520,
            reversed=True,
        ),
        Section("Open tasks, in the agent's words:", [f"- {_cut(task, 140)}" for task in tasks], 300),
        Section("Files changed, the latest first:", [f"- {path}" for path in lines("file")], 200),
        Section(
            "Failed when last run (its output is fenced):",
            [error.line for error in failing],
            300,
            cuttable=True,
        ),
    ]


def _fitted(sections: list[Section], room: int) -> list[str]:
    """First each section gets up to its share. In a second pass, each in turn may use the room left."""
    texts = [""] * len(sections)
    for generous in (False, True):
        for position, section in enumerate(sections):
            used = sum(len(text.encode()) + 1 for text in texts if text)
            free = room - used + len(texts[position].encode())
            texts[position] = _shown(section, free - 1 if generous else min(free - 1, section.share))
    return list(filter(None, texts))


def _shown(section: Section, room: int) -> str:
    left = room - len(section.heading.encode())
    if len(section.items) > 1:
        left -= len("\n(and 10000 more)")
    chosen = []
    for item in section.items:
        if section.cuttable and left > 80:
            item = _cut(item, left - 1)
        if (left := left - len(item.encode()) - 1) < 0:
            break
        chosen.append(item)
    if not chosen:
        return ""
    more = len(section.items) - len(chosen)
    ordered = chosen[::-1] if section.reversed else chosen
    if more:
        ordered.append(f"(and {more} more)")
    return "\n".join([section.heading, *ordered])


def _cut(text: str, size: int) -> str:
    content = text.encode()
    if len(content) <= size:
        return text
    return content[: size - len(" […]".encode())].decode(errors="ignore") + " […]"


def _everything(session: str, sections: list[Section]) -> Original:
    parts = ["\n".join([section.heading, *section.items]) for section in sections[2:] if section.items]
    listed: dict[Kind, str] = {
        "prompt": "The user's requests",
        "plan": "The plan",
        "finding": "Sub-agents' findings, in their words",
        "git": "Git operations",
        "error": "Commands that failed when last run",
        "fix": "Commands that passed after failing",
        "reply": "The agent's last reply",
    }
    entries: list[Entry] = []
    for kind, heading in listed.items():
        if found := newest(session, kind)[:_MOST_LISTED]:
            rows = (f"- {entry.ref} {_cut(' '.join(entry.line.split()), 200)}".rstrip() for entry in found)
            parts.append("\n".join([f"{heading}, the latest first:", *rows]))
            entries += found
    children = tuple(map(Child, dict.fromkeys(entry.ref for entry in entries)))
    return Original("\n\n".join(parts).encode(), title="session record", children=children)
