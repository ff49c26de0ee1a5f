import random

import pytest

from hctx_core.text import decode_foreign

CHINESE = "配置文件里的超时时间是三十秒。"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize(
    "text",
    ["错误", f"{CHINESE}\r\n" * 5000, "ascii\n" * 5000 + CHINESE, "x " + f"{CHINESE}a " * 5000],
    ids=["short", "long", "late", "one line"],
)
def test_chinese_as_it_is_saved(text, encoding):
    assert decode_foreign(text.encode(encoding)) == text


def test_western_windows_text():
    assert decode_foreign("Größe: 5 µm, naïve\n".encode("cp1252")) == "Größe: 5 µm, naïve\n"


def test_binary_data_is_not_text():
    assert [seed for seed in range(200) if decode_foreign(random.Random(seed).randbytes(2000))] == []
    assert decode_foreign(b"SQLite format 3" + bytes(80)) is None
