"""Each language whose runtime is installed. `scripts/test -rs` names those that are not."""

import os
import shutil
from pathlib import Path

import pytest

from hctx_core import HctxError
from hctx_mcp.sandbox.runtimes import RUNTIMES, Program

pytestmark = pytest.mark.anyio

# Each prints the file's text and path, then exits with 3.
PROGRAMS = {
    "javascript": "console.log(FILE_CONTENT + FILE_CONTENT_PATH); process.exit(3)",
    "typescript": "const all: string = FILE_CONTENT + FILE_CONTENT_PATH; console.log(all); process.exit(3)",
    "python": "from __future__ import annotations\nprint(FILE_CONTENT + FILE_CONTENT_PATH); exit(3)",
    "shell": 'echo "$FILE_CONTENT"; echo "$FILE_CONTENT_PATH"; exit 3',
    "ruby": "puts FILE_CONTENT + FILE_CONTENT_PATH; exit 3",
    "go": 'import ("fmt"; "os")\nfunc main() { fmt.Println(FILE_CONTENT + FILE_CONTENT_PATH); os.Exit(3) }',
    "rust": 'println!("{FILE_CONTENT}{FILE_CONTENT_PATH}"); std::process::exit(3);',
    "php": "echo $FILE_CONTENT, FILE_CONTENT_PATH; exit(3);",
    "perl": "use strict; print $FILE_CONTENT, $FILE_CONTENT_PATH; exit 3",
    "r": "cat(FILE_CONTENT, FILE_CONTENT_PATH, sep=''); quit(status=3)",
    "elixir": "IO.puts(file_content <> file_content_path); System.halt(3)",
    "csharp": "Console.WriteLine(FILE_CONTENT + FILE_CONTENT_PATH); return 3;",
}


@pytest.fixture(autouse=True)
def toolchains(monkeypatch):
    """Rustup looks for its toolchains in the real home folder, which the tests have replaced."""
    if rustc := shutil.which("rustc"):
        monkeypatch.setenv(
            "RUSTUP_HOME", os.environ.get("RUSTUP_HOME", str(Path(rustc).parents[2] / ".rustup"))
        )
    monkeypatch.setenv("LC_ALL", "C.UTF-8")


@pytest.mark.parametrize("language", RUNTIMES)
async def test_file_content_and_exit_status(agent, project, tmp_path, language):
    try:
        RUNTIMES[language](Program("", tmp_path, project))
    except HctxError as missing:
        pytest.skip(f"{language}: {missing}")
    file = project / "it's $(a) 文件.txt"
    file.write_bytes('第一行 "quoted" $HOME\r\n'.encode("gbk"))
    answer = await agent.fails("ctx_execute_file", path=file.name, language=language, code=PROGRAMS[language])
    assert answer == f'[exit 3]\n第一行 "quoted" $HOME\n{file}'
