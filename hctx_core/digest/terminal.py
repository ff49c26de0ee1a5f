"""Making text safe to show on a terminal or to a model, without losing any of its words."""

import re

_ESCAPE = re.compile(r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\x1b[ -/]*[0-~]")
# Also the characters that some readers take for a line break, and those that reverse the text after them.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ufeff]")
_RETURNS = re.compile(r"\r+")
# Programs put these between fields, so each is shown as its Unicode picture, such as ␀ or ␟.
_PICTURES = {chr(code): chr(0x2400 + code) for code in (*range(7), 11, 12, 13, *range(28, 32))}


def clean(text: str) -> str:
    """Drop colour codes and control characters, but show those that separate text. Line numbers stay."""
    if not _CONTROL.search(text):
        return text
    text = _ESCAPE.sub("", text)
    if "\r" in text:
        text = _RETURNS.sub("\r", text).replace("\r\n", "\n").replace("\n\r", "\n").strip("\r")
    return _CONTROL.sub(lambda control: _PICTURES.get(control[0], ""), text)
