import json
import re
from pathlib import Path

import pytest

from hctx_cli.simulator.client import Results
from hctx_cli.simulator.provider import Call, Reply
from hctx_core.proxy.handoff import first_prompt
from tests.agent import WORDS
from tests.recorded import Talk

REQUEST = "Make the refund tests pass."
KEY = "sk-ant-made-up-0123456789abcdefABCDEF"
NOTES_ARGUMENTS = "import json, sys\nopen('arguments.json', 'w').write(json.dumps(sys.argv[1:]))"


@pytest.fixture
def talk(machine, proxy):
    for program in ("claude", "kimi"):
        machine.install(program, NOTES_ARGUMENTS)
    return lambda session, **options: Talk(proxy, session, **{"folder": Path.cwd()} | options)


def made(talk, *calls_and_results):
    """A conversation of these calls, and a closing reply."""
    replies = iter([*(Reply(calls=(call,)) for call, _ in calls_and_results), Reply("Half is done.")])
    talk.provider.script = lambda prompt: next(replies)
    talk.hear(REQUEST).go_on(1)
    for _, result in calls_and_results:
        talk.client.answer(result)
        talk.go_on(1)
    return talk


def handed_over(machine, *arguments):
    machine.hctx("handoff", "claude", *arguments)
    return json.loads(Path("arguments.json").read_bytes())


def test_a_long_conversation_comes_short_and_opens_whole(machine, talk):
    first = talk("one").hear(REQUEST).go_on(70)
    talk("elsewhere", seed=2, folder=Path.home()).hear("Another project's work.").go_on(1)
    briefing = machine.hctx("handoff", "claude", "--dry-run")
    assert f"<user>\n{REQUEST}\n</user>" in briefing
    assert re.search(r"^<(?:episode|chapter) ctx://\w+ steps 1-", briefing, re.M)
    assert "Step 69\n" in briefing.partition("<last-steps")[2]
    assert len(briefing) < 50_000
    assert not re.search("^forged", briefing, re.M)
    calls = [each for entry in first.sent if isinstance(entry, Results) for each in entry.answers]
    *_, plan = (call.arguments["todos"][0]["content"] for call, _ in calls if call.name == "TodoWrite")
    assert briefing.endswith(f"> [pending] {plan}\n")

    *_, model, separator, prompt = handed_over(machine, "one", "--", "--model", "sonnet")
    assert (model, separator) == ("sonnet", "--")
    everything = machine.hctx("decompress", re.search(r"ctx://\w+", prompt)[0], "--full")
    assert [
        result.text for _, result in calls if result.text.isascii() and result.text not in everything
    ] == []


@pytest.mark.parametrize("wire", ["anthropic", "chat", "responses", "gemini"])
def test_the_proxy_puts_the_briefing_in_the_first_prompt_only(machine, talk, wire):
    made(talk("one"), (Call("Bash", {"command": "pytest"}), "1 failed"))
    prompt = handed_over(machine)[-1]
    second = talk("two", wire=wire).hear(prompt).go_on(2)
    opening, later = (each.text for each in second.provider.received)
    assert "| 1 failed\nStep 2\n> Half is done." in opening
    assert later.startswith(opening)
    quoting = talk("three", wire=wire).hear("What is running?").go_on(1).hear(prompt).go_on(1)
    assert prompt in quoting.provider.received[-1].text
    machine.hctx("purge", "--session", "one", "--yes")
    assert prompt in talk("four", wire=wire).hear(prompt).go_on(1).provider.received[-1].text


def test_keys_and_denied_files_are_not_handed_over(machine, talk):
    made(
        talk("one"),
        (Call("Bash", {"command": "env"}), f"{'PATH=/bin ' * 900}\nANTHROPIC_API_KEY={KEY}"),
        (Call("Read", {"file_path": str(Path.cwd() / "salaries.csv")}), "the boss earns plenty"),
        (Call("Read", {"file_path": str(Path.cwd() / "notes.txt")}), " ".join(WORDS)),
    )
    machine.write(".claude/settings.json", '{"permissions": {"deny": ["Read(salaries.csv)"]}}')
    ref = re.search(r"ctx://\w+", handed_over(machine)[-1])[0]
    everything = machine.hctx("decompress", ref) + machine.hctx("decompress", ref, "--full")
    assert [text for text in (KEY, "plenty") if text in everything] == []
    assert [text for text in ("ANTHROPIC_API_KEY=[masked]", " ".join(WORDS)) if text not in everything] == []


def test_a_client_that_takes_no_prompt_has_it_pasted_and_an_empty_project_is_an_error(machine, talk):
    assert "no conversation of this project" in machine.hctx("handoff", "claude", code=1)
    made(talk("one"))
    said = machine.hctx("handoff", "kimi")
    assert first_prompt(re.search(r"ctx://\w+", said)[0]) in said
    assert json.loads(Path("arguments.json").read_bytes()) == []


def test_only_a_real_run_needs_the_client_installed(machine, talk):
    made(talk("one"))
    assert REQUEST in machine.hctx("handoff", "codex", "--dry-run")
    assert "Codex is not on PATH" in machine.hctx("handoff", "codex", code=1)
    assert "the nearest is codex" in machine.hctx("handoff", "codx", "--dry-run", code=1)
