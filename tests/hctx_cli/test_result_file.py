import shutil
from pathlib import Path

import pytest

SAMPLES = Path(__file__).parent / "replay" / "samples"


@pytest.mark.parametrize("command", ["replay --html", "export -o", "doctor --report"])
def test_no_command_writes_over_a_transcript(hctx, tmp_path, command):
    first = Path(shutil.copy(SAMPLES / "claude-code.jsonl", tmp_path))
    others = [SAMPLES / "codex.jsonl"] if command.startswith("replay") else []
    refused = hctx(*command.split(), first, *others)
    assert first.read_bytes() == (SAMPLES / "claude-code.jsonl").read_bytes()
    assert refused.returncode == 1
    assert "Name another file" in refused.stderr


def test_an_earlier_result_is_replaced(hctx, tmp_path):
    for _ in range(2):
        assert (
            "The charts are in"
            in hctx("replay", "--html", tmp_path / "a.html", SAMPLES / "codex.jsonl").stdout
        )


@pytest.mark.parametrize(
    ("command", "own"),
    [
        ("replay --html", '<!doctype html>\n<html lang="en">'),
        ("export -o", "# Conversation with the customer\n"),
        ("export --json -o", '{"conversation": ["Hello"]}'),
    ],
)
def test_a_file_that_only_starts_like_a_result_is_kept(hctx, tmp_path, command, own):
    (file := tmp_path / "mine").write_text(own)
    assert "Name another file" in hctx(*command.split(), file).stderr
    assert file.read_text() == own
