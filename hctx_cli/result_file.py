"""The file that an option such as `--html` names. No command may write over a transcript or another input."""

import re
from pathlib import Path

from hctx_core import HctxError


def check_replaceable(path: Path, opening: bytes) -> None:
    """Raises unless the file is new, empty, or an earlier result, known by the pattern of its `opening`.

    Comparing it with the inputs is not enough: in `--html dir/*.jsonl`, the first transcript is the output.
    """
    if not path.is_file():
        return
    with path.open("rb") as file:
        start = file.read(200)
    if start and not re.match(opening, start):
        raise HctxError(f"{path} exists, and is not a result of this command. Name another file to write.")
