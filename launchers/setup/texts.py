"""The files that setup writes from templates. Each filter quotes a value for one kind of file."""

import json
import re
import shlex
import sys

import jinja2

import hctx_core
from hctx_core import home


def _for_batch(text: object) -> str:
    return str(text).replace("%", "%%")


def _for_systemd(text: object) -> str:
    return json.dumps(str(text).replace("%", "%%"), ensure_ascii=False)


def _for_fish(text: object) -> str:
    return "'" + re.sub(r"['\\]", r"\\\g<0>", str(text)) + "'"


def _for_powershell(text: object) -> str:
    """In ASCII, since Windows PowerShell reads a profile with no BOM in the local code page."""

    def escaped(letter: re.Match[str]) -> str:
        return f"$([char]::ConvertFromUtf32({ord(letter[0])}))"

    return '"' + re.sub(r'[^ -~]|["$`]', escaped, str(text)) + '"'


def rendered(template: str, **values: object) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__ or ""),
        autoescape=jinja2.select_autoescape(["xml.j2"]),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        newline_sequence="\r\n" if template.endswith(".cmd") else "\n",
    )
    templates.filters |= {"sh": shlex.quote, "batch": _for_batch, "systemd": _for_systemd, "python": ascii}
    templates.filters |= {"fish": _for_fish, "powershell": _for_powershell}
    return templates.get_template(f"{template}.j2").render(
        {"python": sys.executable, "package": hctx_core.__file__, "home": str(home.home())} | values
    )
