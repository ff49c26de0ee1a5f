import pytest

from hctx_addons.engine.definitions.gist import gist
from hctx_addons.engine.definitions.short_form import shortened


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("", ""),
        ("Finds files (e.g. *.py) in v1.2. It is fast.", "Finds files (e.g. *.py) in v1.2."),
        (
            "\n- Fetches a page\n- Takes a URL\n- Use it when one is named",
            "Fetches a page. Use it when one is named.",
        ),
        (
            "# Wait\nWaits for servers that are\nstill starting. More.",
            "Waits for servers that are still starting.",
        ),
        ("Starts an agent. Do not use it when in doubt. Use a mode only if needed.", "Starts an agent."),
        ("Plans.\n\nUse it often.\n## When to use\n- For long work\n- More", "Plans. For long work."),
        (
            "Plans.\nUse when:\n- work is long\n- the user asks",
            "Plans. Use when: work is long; the user asks.",
        ),
        ("查询天气。支持全国城市。当用户询问天气时使用。", "查询天气。 当用户询问天气时使用。"),
        ("word " * 1000, ("word " * 40).strip() + "…"),
    ],
)
def test_gist(description, expected):
    assert gist(description) == expected


def test_a_short_form_keeps_its_catalogs_its_options_and_the_shape_of_a_call():
    tool = {
        "name": "Agent",
        "description": "Starts an agent. It is costly.\n\nAvailable agent types:\n"
        "- review: Reviews code. It is strict. Use proactively after each edit.\n"
        "  (Tools: Read)\n- plan: Plans\n\n"
        "Notes:\n- Be brief.\n<available_modes>\nfork: Copies you. Slowly.\n</available_modes>",
        "input_schema": {
            "$schema": "http://json-schema.org/draft-07/schema#",
            "properties": {
                "description": {"type": "string", "description": "Three words.", "maxLength": 40},
                "tags": {"items": {"anyOf": [{"title": "Tag", "const": {"title": "kept"}}]}},
            },
            "required": ["description"],
        },
        "input_examples": [{"description": "Fix it"}],
        "cache_control": {"type": "ephemeral"},
    }
    assert shortened(tool, "ctx://ref") == {
        "name": "Agent",
        "description": "Starts an agent. [More: ctx://ref]\nAvailable agent types:\n"
        "- review: Reviews code. Use proactively after each edit.\n- plan: Plans.\n"
        "available_modes:\n- fork: Copies you.",
        "input_schema": {
            "properties": {
                "description": {"type": "string"},
                "tags": {"items": {"anyOf": [{"const": {"title": "kept"}}]}},
            },
            "required": ["description"],
        },
        "cache_control": {"type": "ephemeral"},
    }
