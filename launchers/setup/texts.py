"""The files that setup writes from templates. Each filter keeps a path text in its kind of file."""

import json
import shlex
import sys

import jinja2

from hctx_core import home


def _for_batch(text: object) -> str:
    return str(text).replace("%", "%%")


def _for_systemd(text: object) -> str:
    return json.dumps(str(text).replace("%", "%%"), ensure_ascii=False)


def rendered(template: str, **values: object) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__ or ""),
        autoescape=jinja2.select_autoescape(["xml.j2"]),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        newline_sequence="\r\n" if template.endswith(".cmd") else "\n",
    )
    templates.filters |= {"sh": shlex.quote, "batch": _for_batch, "systemd": _for_systemd, "python": ascii}
    return templates.get_template(f"{template}.j2").render(
        {"python": sys.executable, "home": str(home.home())} | values
    )
