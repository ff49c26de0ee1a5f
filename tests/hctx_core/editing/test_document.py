import json
import os
import random
import sys
from pathlib import Path

import pytest

from hctx_core import HctxError
from hctx_core.editing import tree
from hctx_core.editing.document import Document, save

SERVER = {"command": "C:\\程序 files\\python.exe", "args": ["-m", "a: b # c"], "env": {"HOME": "'x'"}}
SAMPLES = {
    "plain.json": '{\n    "servers": {\n        "mine": {"args": []}\n    },\n    "theme": "深色的主题"\n}\n',
    "empty-section.json": '{\n\t"servers": {}\n}',
    "one-line.json": '{"servers":{"mine":1},"a":"//"}',
    "comments.jsonc": '// 我的设置\n{\n  "servers": {\n    "mine": 1, // 公司的\n    /* } */\n  },\n}\n',
    "last-comment.jsonc": '{\n  "a": 1 // why\n}\n',
    "trailing-spaces.json": '{  \n  "a": 1  \n}  \n',
    "loose.json": "{\n  servers: {\n    'mine': 0x10\n  }\n}\n",
    "tables.toml": 'm = "配置"\n\n[servers.mine]\na = 1\n\n# 公司网关\n[other]\nb = [\n  ["c"]\n]\n',
    "no-section.toml": 'model = "x" # why\n',
    "block.yaml": "# 配置\nservers:\n    mine:\n        args:\n        - a\n\n# next\nother: !!js 1 + 1\n",
    "no-section.yaml": "prompt: |\n  one\n\n  # two\nlist:\n- a\n",
    "flow.yaml": "servers: {mine: 1}  # why\nother: []\n",
    "empty-flow.yaml": "servers: {}\n",
}
SAVED_AS = {
    "plain": lambda text: text.encode(),
    "bom-crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "gbk": lambda text: text.encode("gbk"),
    "utf-16": lambda text: text.encode("utf-16"),
}


def opened(name, text):
    return Document(Path(name), text.encode())


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("name", SAMPLES)
def test_what_is_added_and_removed_again_leaves_every_byte(name, saved_as):
    original = SAVED_AS[saved_as](SAMPLES[name])
    document = Document(Path(name), original)
    gap = document.first_gap(("servers", "ours"))
    document.set(("servers", "ours"), SERVER)

    again = Document(Path(name), document.content())
    assert again.get(("servers", "ours")) == SERVER
    again.remove(gap)
    assert again.content() == original


def test_an_addition_takes_the_layout_of_its_neighbours():
    document = opened("a.json", '{\n\t"a": 1 // why\n}\n')
    document.set(("b", 0), "中")
    assert document.text == '{\n\t"a": 1, // why\n\t"b": [\n\t\t"中"\n\t]\n}\n'


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", ""),
        ("a.json", "// nothing yet"),
        ("a.json", '{"servers": null}'),
        ("a.toml", ""),
        ("a.toml", "servers = { mine = { a = 1 } }"),
        ("a.toml", "servers.mine.a = 1\n[other]\n"),
        ("a.yaml", "# nothing yet"),
        ("a.yaml", "servers:\nother: 1"),
    ],
)
def test_odd_starting_points(name, text):
    document = opened(name, text)
    document.set(("servers", "ours"), SERVER)
    document.set(("servers", "ours", "args"), ["b"])
    assert opened(name, document.text).get(("servers", "ours")) == SERVER | {"args": ["b"]}


def test_the_comment_above_the_next_table_survives_a_removal():
    document = opened("a.toml", "[[hooks]]\na = 1\n\n[[hooks]]\na = 2\n\n# mine\n[[hooks]]\na = 3\n")
    document.remove(("hooks", 1))
    assert document.text == "[[hooks]]\na = 1\n\n# mine\n[[hooks]]\na = 3\n"


@pytest.mark.parametrize("name", ["a.json", "a.toml", "a.yaml"])
def test_random_edits_do_what_they_would_to_plain_data(name):
    chance, document = random.Random(7), opened(name, "")
    for number in range(60):
        section = chance.choice(["one", "two"])
        items, value = (
            document.get((section, "list")),
            {"n": number, "text": chance.choice(["]", "#", '"\n'])},
        )
        if isinstance(items, list) and len(items) > 1 and chance.random() < 0.4:
            document.remove((section, "list", gone := chance.randrange(len(items))))
            wanted = items[:gone] + items[gone + 1 :]
        else:
            wanted = [*([] if items is tree.MISSING else items), value]
            document.set((section, "list", len(wanted) - 1), value)
        assert opened(name, document.text).get((section, "list")) == wanted


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '{\n// fine\n"a": “1”\n}'),
        ("a.json", '{\n"a": 1\n"b": 2}'),
        ("a.toml", "a = 1\n\nb = \n"),
        ("a.yaml", "a: 1\nb: 2\n  c: 3\n"),
    ],
)
def test_a_broken_file_is_named_with_its_line(name, text):
    with pytest.raises(HctxError, match=rf"{name}: not valid .*line 3"):
        opened(name, text).set(("servers",), {})


def test_a_section_of_another_kind_is_not_overwritten():
    with pytest.raises(HctxError, match="servers is not an object"):
        opened("a.json", '{"servers": ["mine"]}').set(("servers", "ours"), 1)


@pytest.mark.skipif(sys.platform == "win32", reason="links need an administrator, and there are no modes")
def test_saving_keeps_the_link_and_the_mode(tmp_path):
    real, link = tmp_path / "real.json", tmp_path / "link.json"
    real.write_text("{}")
    real.chmod(0o640)
    link.symlink_to(real)
    save(link, b"[]")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (True, "[]", 0o640)
    assert sorted(os.listdir(tmp_path)) == ["link.json", "real.json"]  # noqa: PTH208


def test_config_set_keeps_comments_and_dotted_keys(hctx, home):
    home.mkdir()
    (home / "config.json").write_bytes('\ufeff{\r\n  "compression.port": 1 // 端口\r\n}\r\n'.encode())
    hctx("config", "set", "compression.port", "2")
    hctx("config", "set", "profile", "careful")
    wanted = '\ufeff{\r\n  "compression.port": 2, // 端口\r\n  "profile": "careful"\r\n}\r\n'
    assert (home / "config.json").read_bytes() == wanted.encode()
    assert json.loads(hctx("config", "show").stdout)["profile"] == "careful"
