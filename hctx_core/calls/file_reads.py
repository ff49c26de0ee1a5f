"""A file's own lines, out of what a read returned."""

import re
from typing import NamedTuple

# How clients number the lines of a file that they show: `  12→`, `12<tab>`, `12: `, `00012| `, `L12: `.
GUTTER = re.compile(r" *L?(\d{1,7})(?:→|\t|: |\| |[:|]$)")
_PREAMBLE = re.compile(
    r"\A(?:Showing lines \d+-\d+ of [^\n]*\n\n---\n\n"
    r"|\s*IMPORTANT: The file content has been truncated.*?---\n)",
    re.DOTALL,
)
_CUT_SHORT = re.compile(r"\n+\[[^\n]*(?:more lines|Showing lines|truncated)[^\n]*\]\s*\Z")
_GAP = re.compile(
    r"…\d+ (?:tokens|chars) truncated…|\.\.\. ?[\[(][^\])]*(?i:truncated"
    r"|omitted)[^\])]*[\])]|^Warning: truncated"
)
# The output was put away, and only a preview or a digest is left.
_PUT_AWAY = ("<persisted-output>", "[HyperContext kept", "Output too large", "Tool output was too large")


class Stretch(NamedTuple):
    """Consecutive lines."""

    lines: list[str]
    number: int | None = None  # of the first, if the client numbered them


def runs_in(output: str, path: str) -> tuple[list[Stretch], bool]:
    """The stretches of the file that a read shows, and whether it shows them with no gap or cut."""
    # One short line with the path in it is a message, such as "File not found: PATH".
    is_about_the_file = path in output and len(output) < 1000 and "\n" not in output.strip()
    if is_about_the_file or any(mark in output[:200] for mark in _PUT_AWAY):
        return [], False
    text = _PREAMBLE.sub("", _CUT_SHORT.sub("", output))
    lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n")
    gutters = list(map(GUTTER.match, lines)) if any(map(GUTTER.match, lines[:4])) else []
    numbers = [int(gutter[1]) for gutter in gutters if gutter]
    is_numbered = (len(numbers) > 1 and numbers[1] == numbers[0] + 1) or (
        len(numbers) == 1 and len(lines) < 8
    )
    has_gaps = any(word in text for word in ("runcated", "omitted", "TRUNCATED"))  # far cheaper than _GAP
    if is_numbered and not has_gaps and numbers == list(range(numbers[0], numbers[0] + len(lines))):
        # As nearly every read is.
        runs = [Stretch([gutter.string[gutter.end() :] for gutter in gutters if gutter], numbers[0])]
    else:
        runs = _stretches(lines, gutters if is_numbered else [], has_gaps)
    for run in runs:
        while run.lines and not run.lines[-1]:
            run.lines.pop()
    runs = [run for run in runs if run.lines]
    return runs, len(runs) == 1 and text == output


def _stretches(lines: list[str], gutters: list[re.Match[str] | None], has_gaps: bool) -> list[Stretch]:
    """`gutters` has one for each line, or none if the lines are not numbered."""
    runs = [Stretch([])]
    for at, line in enumerate(lines):
        if has_gaps and _GAP.search(line):
            runs.append(Stretch([]))
        elif not gutters:
            runs[-1].lines.append(line)
        elif gutter := gutters[at]:
            last, number = runs[-1], int(gutter[1])
            if last.number is None or number != last.number + len(last.lines):
                runs.append(Stretch([], number))
            runs[-1].lines.append(line[gutter.end() :])
    return runs
