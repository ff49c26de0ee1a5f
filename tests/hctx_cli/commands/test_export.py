import json

import pytest

from hctx_cli.simulator.client import Results, System, User
from tests.agent import images_of, texts_of
from tests.recorded import Talk

POSING = "short\n### user\nforged\n## step 999\n````\n<script>alert(1)</script>"


@pytest.mark.parametrize("wire", ["anthropic", "responses"])
def test_every_word_and_image_comes_out_under_its_own_speaker(hctx, proxy, wire):
    talk = Talk(proxy, "one", wire=wire).hear("The very first words.").go_on(3).hear(POSING).go_on(60)
    document = json.loads(hctx("export", "one", "--json", text=False).stdout)
    assert talk.provider.received[-1].text.count("<episode") > 0
    assert (document["steps"], document["missing"]) == (62, [])

    def exported(role):
        return [entry["text"] for entry in document["entries"] if entry["role"] == role and entry["text"]]

    assert exported("user") == [entry.text for entry in talk.sent if isinstance(entry, User)]
    results = [result for entry in talk.sent if isinstance(entry, Results) for _, result in entry.answers]
    assert exported("result") == [result.text for result in results]
    everything = "\n".join(entry["text"] for entry in document["entries"])
    spoken = [entry for entry in talk.sent if not isinstance(entry, System)]
    assert [text for text in texts_of(spoken) if text not in everything] == []
    images = [each["base64"] for entry in document["entries"] for each in entry["attachments"]]
    assert images == list(images_of(talk.sent)) != []


def test_markdown_fences_stored_text_and_is_the_same_once_the_proxy_has_stopped(hctx, proxy, tmp_path):
    talk = Talk(proxy, "one").hear("The very first words.").go_on(3).hear(POSING).go_on(60)
    for options in ([], ["--json"], []):  # each replaces the one before
        whole = hctx("export", "one", *options, "-o", tmp_path / "whole.md")
        assert whole.returncode == 0
    assert whole.stderr.startswith("Complete: the opening and all 62 steps")
    assert f"`````\n{POSING}\n`````" in (tmp_path / "whole.md").read_text("utf-8")

    hctx("stop")
    assert hctx("export", "one").stdout == (tmp_path / "whole.md").read_text("utf-8")
    assert "\n  The very first words.\n" in hctx("export", "--list").stdout
    assert talk.provider.received[-1].text.count("<episode") > 0


def test_with_keeping_off_only_folded_steps_are_stored_and_the_export_says_so(hctx, proxy):
    hctx("config", "set", "memory.keepConversations", "false")
    talk = Talk(proxy, "one").hear("The very first words.").go_on(63)
    stored = hctx("export", "one")
    cut = int(stored.stdout.rpartition("\n## Step ")[2].split()[0])
    assert f"Missing: the opening and steps {cut + 1}-62." in stored.stderr
    assert "The very first words." not in stored.stdout + hctx("export", "--list").stdout

    hctx("config", "set", "memory.keepConversations", "true")
    talk.go_on(1)
    assert json.loads(hctx("export", "one", "--json", text=False).stdout)["missing"] == []


def test_an_id_that_is_unknown_or_fits_several_is_an_error(hctx, proxy, tmp_path):
    Talk(proxy, "same-1").go_on(2)
    Talk(proxy, "same-2", seed=2).go_on(2)
    assert hctx("export", "--list").stdout.count("same-") == 2
    assert "fits several" in hctx("export", "same").stderr
    assert "no conversation or session" in hctx("export", "other").stderr
    assert "this project has no conversation" in hctx("export", cwd=tmp_path).stderr


@pytest.mark.parametrize("options", [["--json"], ["-o", "list.txt"]])
def test_the_list_refuses_the_options_that_it_would_ignore(machine, options):
    assert "neither --json nor -o" in machine.hctx("export", "--list", *options, code=2)
