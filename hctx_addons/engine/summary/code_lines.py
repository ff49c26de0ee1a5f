"""The lines of code that are worth remembering: definitions that matter, and the core of an edit."""

import re

from hctx_addons.engine.summary.notes import SHOWN, Piece, one_line
from hctx_core.calls.edits import Edit
from hctx_core.definitions import Definition, definitions_in
from hctx_core.text import to_bytes

WORD = re.compile(r"[A-Za-z_]\w{3,}", re.ASCII)

_LITERAL = re.compile(r"""=\s*(?:-?\d|["'`]|true\b|false\b|True\b|False\b|\[[^\]]*\]$)|^#define \w+ \S""")
_NUMBER = re.compile(r"(?<![\w.#-])\d[\d_.]+")
_DECIDES = re.compile(
    r"\b(?:if|elif|case|when|return|throw|raise|const|let|var|def|func|function|fn)\b|[:+-]?= "
)
_ONLY_PLUMBING = re.compile(r"""(?:import|from|use|using|package|#include)\b|[\W_]*$|"[\w./-]+",?$""")
_COMMENT = re.compile(r"//|#|/?\*|<!--")
_TEST_FILE = re.compile(r"(?i)(?:^|[/._-])(?:tests?|specs?)[/._-]")
_SMALL_EDIT = 44  # the least worth of its lines
_NEW_DEFINITION, _FIRST_USE = 44.0, 40.0  # the worth of the lines with which an edit brings in a name
_MOST_DEFINITIONS, _MOST_OF_AN_EDIT, _MOST_FIRST_USES = 14, 4, 16
_MOST_SCANNED = 400  # lines of an edit
_LONGEST = 170  # characters of a line


def words_in(text: str) -> list[str]:
    return WORD.findall(text)


def is_rare(word: str) -> bool:
    """A name of several words, such as `maxRunes` or `max_runes`."""
    return "_" in word.strip("_") or not (word[1:].islower() or word.isupper())


def definition_pieces(code: str, path: str, talk: frozenset[str], written: bool = False) -> list[Piece]:
    """Values, and the signatures of what the conversation speaks of or the model wrote."""
    rated = [(_worth(each, talk, written), each) for each in definitions_in(to_bytes(code), path)]
    scale = 0.7 if _TEST_FILE.search(path) else 1
    best = sorted(rated, key=lambda entry: -entry[0])[:_MOST_DEFINITIONS]
    return [
        Piece(SHOWN, one_line(each.text, 2 * _LONGEST), worth * scale, each.start)
        for worth, each in sorted(best, key=lambda entry: entry[1].start)
    ]


def _worth(definition: Definition, talk: frozenset[str], written: bool) -> float:
    is_spoken_of = definition.name in talk and is_rare(definition.name)
    if definition.kind == "value" and len(definition.text) < _LONGEST and _LITERAL.search(definition.text):
        worth = 52.0 if _NUMBER.search(definition.text) else 40.0
        return worth + 8 if is_spoken_of or written else worth
    if len(definition.text) > _LONGEST and definition.kind == "value":
        return 0
    return 47 if written else 40 if is_spoken_of else 31


def changed_lines(edit: Edit) -> tuple[list[str], list[str]]:
    """The lines that an edit takes out and puts in, without those that it only quotes."""
    old, new = ([line.strip() for line in (text or "").split("\n")] for text in (edit.old, edit.new))
    before, after = set(old), set(new)
    return [line for line in old if line not in after], [line for line in new if line not in before]


def overlaps(quoted: str, removed: str) -> bool:
    """An edit may quote a part of a line, and a signature may span several."""
    quoted, removed = quoted.removeprefix("+").rstrip("…"), " ".join(removed.split()).rstrip(" {:;,")
    return len(removed) > 2 and (quoted in removed or (removed in quoted and any(map(str.isalnum, removed))))


def core_of(edit: Edit, talk: frozenset[str]) -> list[tuple[str, float]]:
    """Its most telling lines in order, each with `+` or `-` and a worth."""
    removed, added = changed_lines(edit)
    is_swap = len(removed) == len(added) == 1  # the old line shows what the point was
    lines = [f"-{line}" for line in removed if is_swap or not any(map(WORD.search, added))]
    lines += [f"+{line}" for line in added]
    rated = {line: _telling(line[1:], talk) for line in lines if line[1:].strip(" \t{}()[];,")}
    best = sorted(rated, key=lambda line: -rated[line] - (line[0] == "+"))[:_MOST_OF_AN_EDIT]
    if len(rated) <= 2:  # every line is the point
        worths = {line: max(rated[line] * 1.15, _SMALL_EDIT) for line in best}
    else:
        worths = {line: rated[line] * 0.87**rank for rank, line in enumerate(best)}
    return [(one_line(line, _LONGEST), round(worths[line], 1)) for line in rated if line in worths]


def bringing_names(edit: Edit, path: str, told: set[str]) -> dict[str, float]:
    """The signatures that an edit adds, and the fewest lines that show its other new names in use.

    `told` are the names that the notes have, and it gains these.
    """
    added = changed_lines(edit)[1][:_MOST_SCANNED]
    signatures = [
        each.text
        for each in (definitions_in(to_bytes(edit.new), path) if added else ())
        if each.kind != "value" and each.name not in (edit.old or "") and len(each.text) < 2 * _LONGEST
    ][:_MOST_DEFINITIONS]
    lines = {f"+{text}": _NEW_DEFINITION for text in signatures}
    told.update(*map(_long_names_in, signatures))
    code = [
        line
        for line in added
        if len(line) < _LONGEST and not (_COMMENT.match(line) or _ONLY_PLUMBING.match(line))
    ]
    names = {line: _long_names_in(line) for line in code}
    for _ in range(_MOST_FIRST_USES):
        names = {line: new for line, used in names.items() if (new := used - told)}
        if not names:
            break
        densest = max(names, key=lambda line: len(names[line]) / (len(line) + 20))
        told |= names[densest]
        lines[one_line(f"+{densest}", _LONGEST)] = _FIRST_USE
    return lines


def _long_names_in(line: str) -> set[str]:
    return {word for word in words_in(line) if len(word) >= 8 and is_rare(word)}


def _telling(line: str, talk: frozenset[str]) -> float:
    if _ONLY_PLUMBING.match(line) or (len(line) < 16 and not _NUMBER.search(line)):
        return 22
    if line.startswith("## "):  # of a document
        return 48
    worth = 34.0
    if not _COMMENT.match(line):
        worth += 8 if _DECIDES.search(line) else 0
        worth += 8 if _NUMBER.search(line) else 0
    rare = [word for word in words_in(line) if word in talk and is_rare(word)]
    return worth + 4 * min(2, len(rare)) - (6 if len(line) > 140 else 0)
