"""The twelve languages: how each finds its runtime, sees the project's modules, and gets `FILE_CONTENT`.

What we add to the code goes on its first line or after its last, so that line numbers in errors stay true.
"""

import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from hctx_core import HctxError
from hctx_core.shell import find_shell, powershell_edition

type Language = Literal[
    "javascript", "typescript", "python", "shell", "ruby", "go",
    "rust", "php", "perl", "r", "elixir", "csharp",
]  # fmt: skip

# Paths reach the code through the environment, so that they never need quoting.
PATH_VARIABLE, TEXT_VARIABLE = "FILE_CONTENT_PATH", "HCTX_TEXT_FILE"


class Command(NamedTuple):
    arguments: list[str]
    standard_input: Path | None = None


@dataclass(frozen=True)
class Program:
    code: str
    scratch: Path
    cwd: Path
    has_file: bool = False

    def saved(self, name: str, code: str) -> str:
        (self.scratch / name).write_bytes(code.encode(errors="replace"))
        return str(self.scratch / name)

    def if_file(self, prelude: str) -> str:
        return prelude if self.has_file else ""

    def nearest(self, *relative_paths: str) -> str | None:
        """The first of these programs in the working directory or above, up to the repository's root."""
        for folder in (self.cwd, *self.cwd.parents):
            for path in relative_paths:
                if found := shutil.which(str(folder / path)):
                    return found
            if (folder / ".git").exists():
                break
        return None


def _find(what: str, *names: str) -> str:
    if found := next(filter(None, map(shutil.which, names)), None):
        return found
    raise HctxError(f"{names[-1]} is not on PATH. Install {what}, or use another language.")


def _shell(program: Program) -> list[Command]:
    shell = find_shell() or _find("bash", "bash")
    if powershell_edition():
        return _powershell(shell, program)
    prelude = program.if_file(f'FILE_CONTENT=$(cat "${TEXT_VARIABLE}"); ')
    return [Command([shell, program.saved("script.sh", prelude + program.code.replace("\r\n", "\n"))])]


def _powershell(shell: str, program: Program) -> list[Command]:
    # By default a PowerShell script exits with 0, even if its last command failed.
    last_status = "if ($?) { exit 0 }; if ($LASTEXITCODE) { exit $LASTEXITCODE }"
    # PowerShell 5.1 counts any output on a redirected standard error as a failure.
    only_wrote = "$Error[0].FullyQualifiedErrorId -like 'NativeCommandError*'"
    ending = f"\n{last_status}; if ({only_wrote}) {{ exit 0 }}; exit 1"
    script = program.saved("script.ps1", f"\ufeff{program.code}{ending}")  # 5.1 needs the mark to read UTF-8
    prelude = "[Console]::OutputEncoding = $OutputEncoding = [Text.UTF8Encoding]::new(); "
    prelude += "$ProgressPreference = 'SilentlyContinue'; "
    prelude += program.if_file(
        f"$FILE_CONTENT_PATH = $env:{PATH_VARIABLE}; "
        f"$FILE_CONTENT = [IO.File]::ReadAllText($env:{TEXT_VARIABLE}); "
    )
    run = f"& '{script.replace("'", "''")}'; {last_status}; exit 1"
    options = ["-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass"]
    return [Command([shell, *options, "-Command", prelude + run])]


def _python(program: Program) -> list[Command]:
    inside = "Scripts/python.exe" if sys.platform == "win32" else "bin/python"
    # On Windows, `python3` and often `python` only open the Store.
    on_path = (
        path for path in map(shutil.which, ("python3", "python")) if path and "WindowsApps" not in path
    )
    python = program.nearest(f".venv/{inside}", f"venv/{inside}") or next(on_path, sys.executable)
    prelude = program.if_file(
        f"import os; FILE_CONTENT_PATH = os.environ['{PATH_VARIABLE}']; "
        f"FILE_CONTENT = open(os.environ['{TEXT_VARIABLE}'], encoding='utf-8').read(); "
    )
    # With -c, imports start from the working directory and not from the script's.
    run = "import sys; __file__ = sys.argv[0] = sys.argv.pop(); "
    run += "exec(compile(open(__file__, 'rb').read(), __file__, 'exec'))"
    return [Command([python, "-c", prelude + run, program.saved("script.py", program.code)])]


def _script(program: Program, *, typed: bool) -> list[Command]:
    """Read from standard input, a script resolves its imports from the working directory."""
    bun = shutil.which("bun")
    is_module = typed or bool(bun) or re.search(r"(?m)^\s*(?:import|export)\b[^(]|\bawait\b", program.code)
    prelude = ""
    if is_module and not bun:
        prelude = "globalThis.require = (await import('node:module')).createRequire(process.cwd() + '/'); "
    prelude += program.if_file(
        f"globalThis.FILE_CONTENT_PATH = process.env.{PATH_VARIABLE}; "
        f"globalThis.FILE_CONTENT = require('fs').readFileSync(process.env.{TEXT_VARIABLE}, 'utf8'); "
    )
    script = program.saved(
        "script.mts" if typed else "script.js", prelude + re.sub("^#!", "//", program.code)
    )
    if bun:
        return [Command([bun, "run", "--no-install", "-"], Path(script))]
    node = _find("Bun or Node.js", "node")
    if not typed:
        return [Command([node, f"--input-type={'module' if is_module else 'commonjs'}"], Path(script))]
    if _version(node) >= (22, 18):
        return [Command([node, "--no-warnings", "--input-type=module-typescript"], Path(script))]
    tsx = program.nearest("node_modules/.bin/tsx") or _find("Bun, Node.js 22.18 or later, or tsx", "tsx")
    return [Command([tsx, script])]


def _ruby(program: Program) -> list[Command]:
    prelude = program.if_file(
        f"FILE_CONTENT_PATH = ENV['{PATH_VARIABLE}']; FILE_CONTENT = File.read(ENV['{TEXT_VARIABLE}']); "
    )
    script = program.saved("script.rb", f"$stdout.sync = true; {prelude}{program.code}")
    return [Command([_find("Ruby", "ruby"), "-Eutf-8", "-I.", "-Ilib", script])]


def _go(program: Program) -> list[Command]:
    go, code = _find("Go", "go"), program.code
    if not re.search(r"\bfunc main\(", code):
        code = f'import "fmt"; var _ = fmt.Print; func main() {{ {code}\n}}'
    if not re.search(r"(?m)^\s*package\s", code):
        code = f"package main; {code}"
    files = [program.saved("main.go", code)]
    if program.has_file:
        prelude = f"""package main; import "os"; var FILE_CONTENT_PATH = os.Getenv("{PATH_VARIABLE}")
            var FILE_CONTENT = func() string {{
                text, _ := os.ReadFile(os.Getenv("{TEXT_VARIABLE}")); return string(text) }}()"""
        files.append(program.saved("file.go", prelude))
    # `go run` would turn every failure into exit status 1.
    built = str(program.scratch / "main.exe")
    return [Command([go, "build", "-o", built, *files]), Command([built])]


def _rust(program: Program) -> list[Command]:
    code = program.code if re.search(r"\bfn main\(", program.code) else f"fn main() {{ {program.code}\n}}"
    code += program.if_file(
        f'\nconst FILE_CONTENT_PATH: &str = env!("{PATH_VARIABLE}");'
        f'const FILE_CONTENT: &str = include_str!(env!("{TEXT_VARIABLE}"));'
    )
    rustc, built = _find("Rust", "rustc"), str(program.scratch / "main.exe")
    source = program.saved("main.rs", code)
    return [Command([rustc, "--edition=2021", "-Awarnings", "-o", built, source]), Command([built])]


def _php(program: Program) -> list[Command]:
    prelude = program.if_file(
        f"define('FILE_CONTENT_PATH', $FILE_CONTENT_PATH = getenv('{PATH_VARIABLE}')); "
        f"define('FILE_CONTENT', $FILE_CONTENT = file_get_contents(getenv('{TEXT_VARIABLE}'))); "
    )
    script = program.saved("script.php", program.code if "<?php" in program.code else f"<?php {program.code}")
    return [Command([_find("PHP", "php"), "-r", f"{prelude}require $argv[1];", "--", script])]


def _perl(program: Program) -> list[Command]:
    prelude = program.if_file(
        f"our $FILE_CONTENT_PATH = $ENV{{{PATH_VARIABLE}}}; "
        f"our $FILE_CONTENT = do {{ local $/; open my $file, '<', $ENV{{{TEXT_VARIABLE}}}; <$file> }}; "
    )
    script = program.saved("script.pl", f"$| = 1; {prelude}{program.code}")
    return [Command([_find("Perl", "perl"), "-I.", "-Ilib", script])]


def _r(program: Program) -> list[Command]:
    prelude = program.if_file(
        f"FILE_CONTENT_PATH <- Sys.getenv('{PATH_VARIABLE}'); FILE_CONTENT <- local({{ "
        f"file <- Sys.getenv('{TEXT_VARIABLE}'); text <- rawToChar(readBin(file, 'raw', file.size(file))); "
        "Encoding(text) <- 'UTF-8'; text }); "
    )
    return [Command([_find("R", "Rscript"), program.saved("script.R", prelude + program.code)])]


def _elixir(program: Program) -> list[Command]:
    # In Elixir a capitalised name is a module, so these are in lower case.
    prelude = program.if_file(
        f'file_content_path = System.get_env("{PATH_VARIABLE}"); '
        f'file_content = File.read!(System.get_env("{TEXT_VARIABLE}")); '
        f"_ = {{file_content, file_content_path}}; "
    )
    compiled = [word for folder in program.cwd.glob("_build/dev/lib/*/ebin") for word in ("-pa", str(folder))]
    return [
        Command([_find("Elixir", "elixir"), *compiled, program.saved("script.exs", prelude + program.code)])
    ]


def _csharp(program: Program) -> list[Command]:
    what = "the .NET SDK 10 or later"
    dotnet = _find(what, "dotnet")
    if _version(dotnet) < (10,):
        raise HctxError(f"This dotnet cannot run a single file. Install {what}, or use another language.")
    code = program.if_file("using static HctxFile; ") + program.code
    code += program.if_file(f"""
        static class HctxFile {{
            static string Get(string name) => System.Environment.GetEnvironmentVariable(name)!;
            public static string FILE_CONTENT_PATH = Get("{PATH_VARIABLE}");
            public static string FILE_CONTENT = System.IO.File.ReadAllText(Get("{TEXT_VARIABLE}")); }}""")
    # Compiling ahead of time, the default, would download packages.
    options = ["--property:PublishAot=false", "--artifacts-path", str(program.scratch / "build")]
    return [Command([dotnet, "run", *options, "--file", program.saved("script.cs", code)])]


@cache
def _version(runtime: str) -> tuple[int, ...]:
    printed = subprocess.run(
        [runtime, "--version"], capture_output=True, stdin=subprocess.DEVNULL, check=False
    )
    return tuple(map(int, re.findall(rb"\d+", printed.stdout)[:2]))


RUNTIMES: dict[Language, Callable[[Program], list[Command]]] = {
    "javascript": lambda program: _script(program, typed=False),
    "typescript": lambda program: _script(program, typed=True),
    "python": _python,
    "shell": _shell,
    "ruby": _ruby,
    "go": _go,
    "rust": _rust,
    "php": _php,
    "perl": _perl,
    "r": _r,
    "elixir": _elixir,
    "csharp": _csharp,
}
