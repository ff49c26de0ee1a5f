"""Windows' batch shims, as far as they can be judged on any system."""

import pytest

from hctx_core import HctxError
from launchers.process import command_line

PROMPT = 'fix "a" & del %TEMP%'


@pytest.mark.parametrize(("target", "through_node"), [("cli.js", True), ("claude.exe", False)])
def test_an_npm_shim_is_bypassed_so_that_a_prompt_stays_text(tmp_path, target, through_node):
    shim = tmp_path / "client.CMD"
    shim.write_text(
        f'IF EXIST "%dp0%\\node.exe" (\r\n)\r\n"%_prog%"  "%dp0%\\node_modules\\a\\{target}" %*\r\n'
    )
    *interpreter, script, prompt = command_line(str(shim), [PROMPT])
    assert (bool(interpreter), script, prompt) == (
        through_node,
        str(tmp_path / "node_modules/a" / target),
        PROMPT,
    )


def test_another_batch_file_is_not_handed_commands(tmp_path):
    shim = tmp_path / "client.cmd"
    shim.write_text("@client.exe %*")
    assert command_line(str(shim), ["-p", "hi"]) == [str(shim), "-p", "hi"]
    with pytest.raises(HctxError, match="batch file"):
        command_line(str(shim), [PROMPT])
