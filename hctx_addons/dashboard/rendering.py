"""Templates in the reader's language. Every value is escaped; none is ever marked as HTML by its content."""

import re
from datetime import datetime
from functools import cache
from importlib.resources import files
from pathlib import PureWindowsPath
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from hctx_addons.dashboard import charts, marking
from hctx_addons.dashboard.chinese import CHINESE
from hctx_core.clients import find_client
from hctx_core.digest.terminal import clean
from hctx_core.figures import counted, money, readable_size, short_count
from hctx_core.original import IMAGE_TYPES

_WORDS: dict[str, dict[str, str]] = {"en": {}, "zh": CHINESE}


def language_for(wishes: str) -> str:
    """The first that we have, of an Accept-Language header or a locale's name."""
    return next((tag for tag in re.findall("[a-z]+", wishes.lower()) if tag in _WORDS), "en")


def render(template: str, language: str, **values: Any) -> str:
    return _environment(language).get_template(f"{template}.html").render(**values)


def static(name: str) -> str:
    return (files(__package__) / "static" / name).read_text("utf-8")


@cache
def _environment(language: str) -> Environment:
    def translated(english: str, **values: Any) -> str:
        text = _WORDS[language].get(english, english)
        return text.format(**values) if values else text

    def with_noun(count: int, noun: str) -> str:
        """Chinese has no plural, so its phrase holds the noun itself."""
        return counted(count, noun) if language == "en" else f"{count:,}"

    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals |= {"t": translated, "language": language, "static": static, "charts": charts}
    environment.globals["image_types"] = IMAGE_TYPES
    environment.filters |= {
        "count": lambda number: f"{number:,}",
        "counted": with_noun,
        "short": short_count,
        "money": money,
        "size": lambda size: ("-" if size < 0 else "") + readable_size(abs(size)),
        "percent": lambda share: f"{share:.1%}",
        "when": lambda time: datetime.fromtimestamp(time).strftime("%Y-%m-%d %H:%M"),
        # A Windows path splits at both kinds of slash.
        "project": lambda path: PureWindowsPath(path).name or path or translated("Unknown project"),
        "client": lambda name: known.name if (known := find_client(name)) else name or translated("Unknown"),
        "clean": clean,
        "linked": marking.linked,
        "with_match": marking.with_match,
    }
    return environment
