import locale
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


@pytest.mark.parametrize(
    "words", ["好", "配置", "# 超时", "用户id", "'是'", "路径：C", "喆喆", "目录名", "默认值", "状态码"]
)
def test_a_little_gbk_among_much_code_on_a_chinese_system(words, monkeypatch):
    monkeypatch.setattr(locale, "getencoding", lambda: "cp936")
    code = "def total(items):\n    return sum(item.price for item in items)\n" * 30
    text = f"{code}x = 1  {words}\n{code}"
    assert decode_foreign(text.encode("gbk")) == text


@pytest.mark.parametrize(
    "text",
    ["Größe: 5 µm, naïve\n", "Die Größe der Straße\n", "Il a créé un fichier à côté.\n"],
)
def test_western_windows_text(text):
    assert decode_foreign(text.encode("cp1252")) == text


@pytest.mark.parametrize("whole", ["错误", "Größe", "Не удается", "done ✅🎉"])
def test_utf_8_that_is_cut_inside_a_character(whole):
    assert decode_foreign(f"{whole}é".encode()[:-1] + b"\n") == f"{whole}\ufffd\n"


def test_binary_data_is_not_text():
    assert [seed for seed in range(200) if decode_foreign(random.Random(seed).randbytes(2000))] == []
    assert decode_foreign(b"SQLite format 3" + bytes(80)) is None


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("ファイルが見つかりません。\r\n", "cp932"),
        ("파일을 찾을 수 없습니다.\r\n", "cp949"),
        ("系統找不到指定的檔案。\r\n", "cp950"),
        ("Не удается найти указанный файл.\r\n", "cp1251"),
        ("Не удается найти указанный файл.\r\n", "cp866"),
    ],
)
@pytest.mark.parametrize("on_its_own_system", [True, False])
def test_other_code_pages(text, encoding, on_its_own_system, monkeypatch):
    monkeypatch.setattr(locale, "getencoding", lambda: encoding if on_its_own_system else "UTF-8")
    assert decode_foreign(text.encode(encoding)) == text
