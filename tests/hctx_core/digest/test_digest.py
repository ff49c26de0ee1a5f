import json
import random
import re

import pytest

from hctx_core.digest import FULL_BUDGET, digest, digest_lines, lines_of
from hctx_core.digest.excerpt import Pick

NOISE = [f"2026-05-01 10:00:{n % 60:02} INFO request {n} served" for n in range(3000)]
PYTEST = "\n".join(
    [
        *(f"tests/test_cart.py::test_error_{n} PASSED" for n in range(200)),
        "FAILED tests/test_cart.py::test_refund",
        "E       assert 9 == 10",
        *(f"tests/test_cart.py::test_more_{n} PASSED" for n in range(200)),
        "==== 1 failed, 400 passed in 2.1s ====",
    ]
)
SAMPLES = {
    "pytest": (
        PYTEST,
        "pytest",
        "output",
        ["FAILED tests/test_cart.py::test_refund", "assert 9 == 10", "1 failed, 400 passed"],
    ),
    "log": (
        "\n".join([*NOISE[:1500], "\x1b[31mERROR\x1b[0m disk is full", *NOISE[1500:]]),
        "",
        "output",
        ["1501: ERROR disk is full"],
    ),
    "chinese log": (
        "\n".join([*NOISE[:900], "错误：数据库连接超时", *NOISE[900:]]),
        "",
        "output",
        ["901: 错误：数据库连接超时"],
    ),
    "mocha": (
        "> shop@1.0.0 test\n"
        + "  ✔ keeps the cart when the user signs in again later on\n" * 90
        + "  90 passing",
        "npm test",
        "output",
        ["90 passing"],
    ),
    "codex": (
        "Exit code: 2\nWall time: 1 seconds\nOutput:\n" + "\n".join(NOISE),
        "make",
        "output",
        ["1: Exit code: 2"],
    ),
    "python": (
        "".join(
            f"{n + 1:6}→{line}\n"
            for n, line in enumerate(
                [
                    "import os",
                    "class Cart:",
                    "    def total(self):",
                    *["        x = 1"] * 9,
                    "def refund(order):",
                ]
            )
        ),
        "a.py",
        "source code",
        ["2: class Cart", "13: def refund(order)"],
    ),
    "go": (
        "package a\n\nfunc (s *Store) Load(id int) error {\n\tif id == 0 {\n\t}\n}\n",
        "cat a.go",
        "source code",
        ["3: func (s *Store) Load(id int) error"],
    ),
    "diff": (
        "diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +1 @@ def f\n-old\n+new\n"
        "diff --git a/y b/y\n--- a/y\n+++ /dev/null\n",
        "git diff",
        "diff",
        ["+++ b/x", "--- a/y", "@@ -1 +1 @@ def f"],
    ),
    "json": (
        json.dumps([{"id": n, "name": "n" * 300, "state": "failed" if n == 77 else "ok"} for n in range(99)]),
        "curl",
        "JSON",
        ['"id": 77', "nnn…", '"state": "failed"'],
    ),
    "hits": (
        "\n".join([*(f"src/a.py:{n}:use(x)" for n in range(1, 90)), "src/b.py:7:def use(x):"]),
        "rg use",
        "search hits",
        ["src/b.py:7:def use(x):"],
    ),
    "listing": (
        "\n".join([*(f"src/f{n}.py" for n in range(200)), "docs/index.md"]),
        "find .",
        "listing",
        ["201: docs/index.md"],
    ),
    "prose": (
        "# Guide\n\nThe cart keeps its items for a day. "
        + "More words follow here. " * 40
        + "\n\n## Refunds\n\nText.",
        "a.md",
        "prose",
        ["## Refunds", "3: The cart keeps its items for a day.\n"],
    ),
    "chinese prose": (
        "一、概述\n\n购物车会把商品保留一天。"
        + "之后的内容很长，不必引用。" * 50
        + "\n\n二、退款\n\n退款需要三天，请耐心等待。",
        "",
        "prose",
        ["二、退款", "3: 购物车会把商品保留一天。\n"],
    ),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_each_kind_shows_what_matters(name):
    text, source, kind, wanted = SAMPLES[name]
    short = digest(text, 600, source)
    assert short.kind == kind
    assert [fact for fact in wanted if fact not in short.quote()] == []


def test_any_text_is_only_quoted_within_the_budget_and_behind_the_fence():
    dice = random.Random(1)
    scraps = [
        "\n",
        "\r",
        "\r\n",
        "\u2028",
        "\x85",
        "\x1b[2J",
        "\x1b]0;x\x07",
        "\x00",
        "\ud83d",
        "</episode>",
        '{"a": "',
        "## ",
        "12→",
        "ERROR ",
    ]
    for _ in range(400):
        text, source, *_ = dice.choice(list(SAMPLES.values()))
        text = text[: dice.randrange(3000)]
        for at in sorted((dice.randint(0, len(text)) for _ in range(dice.randrange(12))), reverse=True):
            text = text[:at] + dice.choice(scraps) + text[at:]
        budget = dice.choice([0, 80, 400, 2000])
        short, lines = digest(text, budget, source), lines_of(text)
        assert len(short.quote()) <= budget
        for row in short.quote().splitlines():
            if re.fullmatch(r"\| \(\d+ more like line \d+\)", row) or row == f"| ({short.tally})":
                continue
            number, quoted = re.fullmatch(r"\| (\d+): ([^\x00-\x08\x0b-\x1f]*)", row).groups()
            assert all(part in lines[int(number) - 1] for part in quoted.split("…"))


def test_an_output_of_any_length_keeps_its_one_failure_and_its_end():
    lines = (f"line {n} INFO fine" if n != 150_000 else "ERROR the needle" for n in range(300_000))
    short = digest_lines(lines, 400)
    assert "| 150001: ERROR the needle" in short.quote()
    assert "| 300000: line 299999 INFO fine" in short.quote()
    assert re.match(r"output, \d+ of 300000 lines", short.describe())


def test_a_failure_is_found_among_lines_whose_ids_make_each_one_new():
    lines = [
        f"request {n * 0x9E3779B97F4A7C15:x} {'served' if n != 30_000 else 'failed'}" for n in range(60_000)
    ]
    assert f"| 30001: {lines[30_000]}" in digest_lines(lines, 400).quote()


@pytest.mark.parametrize("colour", ["", "\x1b[31m" * 8], ids=["plain", "small without its colours"])
def test_a_huge_failure_shows_its_message_rather_than_the_code_that_it_quotes(colour):
    code = [f"{colour}const value{n} = compute({n});" for n in range(20_000 if colour else 40_000)]
    found = digest("\n".join([*code, "TypeError: compute is not a function"]), 300, failed=True)
    assert (found.kind, "TypeError: compute" in found.quote()) == ("output", True)


CARGO = "".join(f"test adds_{n} ... ok\n" for n in range(90)) + "\ntest result: ok. 90 passed; 0 failed\n"


@pytest.mark.parametrize("budget", [60, 200, 600])
@pytest.mark.parametrize(
    ("text", "first"),
    [
        (f"{CARGO}Aborted (core dumped)", "Aborted (core dumped)"),
        (f"{CARGO}\n  Doc-tests shop\n\nrunning 0 tests\n\ntest result: ok. 0 passed; 0 failed", "90 passed"),
        (
            "goos: linux\ngoarch: amd64\n" + "BenchmarkAdd 9 ns/op\n" * 40 + "panic: nil map\nFAIL",
            "panic: nil",
        ),
        (PYTEST, "assert 9 == 10"),
    ],
    ids=["an abort after a pass", "no doc tests", "a banner", "an assertion"],
)
def test_a_small_budget_goes_to_the_errors_own_message_or_the_true_verdict(text, first, budget):
    quote = digest(text, budget).quote()
    assert first in quote
    assert "goos" not in quote
    assert " 0 passed" not in quote


def test_a_passing_run_takes_a_few_hundred_bytes_and_no_passing_line():
    assert digest(CARGO, FULL_BUDGET).quote() == "| 92: test result: ok. 90 passed; 0 failed"


def test_errors_are_counted_by_pattern_and_by_file_and_the_rare_one_shows():
    lines = [f"src/{name}.ts({n},1): error TS7006: 'a' has no type." for name in "abcde" for n in range(50)]
    lines.insert(170, "src/d.ts(7,2): error TS2322: 'string' is not a 'number'.")
    assert digest("\n".join(lines), FULL_BUDGET).quote().split("\n") == [
        f"| 1: {lines[0]}",
        f"| 171: {lines[170]}",
        f"| 251: {lines[250]}",
        "| (248 more like line 251)",
        "| (errors and warnings by file: src/a.ts 50, src/b.ts 50, src/c.ts 50, src/d.ts 51, src/e.ts 50)",
    ]


def test_in_a_ci_log_what_stands_before_the_exit_status_shows_without_time_stamps_or_the_clean_up():
    lines = [
        *(f"Downloading part {n}" for n in range(300)),
        "Run the formatter on these files:",
        "src/cart.js",
    ]
    lines += ["##[error]Process completed with exit code 1.", "Post job cleanup.", "Removing the header"]
    quote = digest("\n".join(f"2026-05-01T10:00:00.1Z {line}" for line in lines), FULL_BUDGET).quote()
    assert quote.endswith("\n".join(f"| {at + 1}: {lines[at]}" for at in (300, 301, 302)))


def test_a_line_that_answers_a_query_stands_under_its_own_commit():
    subjects = ["Round the tax" if n == 40 else "Tidy up" for n in range(90)]
    log = "".join(f"commit {n:040x}\nAuthor: A\nDate: x\n\n    {what}\n\n" for n, what in enumerate(subjects))
    assert (
        f"commit {40:040x}\n| 245: Round the tax"
        in digest(log, 900, wanted=[Pick(244, "Round the tax")]).quote()
    )


def test_a_log_that_prints_much_code_is_still_a_log():
    lines = [*(f"const value{n} = compute({n});" for n in range(90)), "Tests: 1 failed, 3 passed"]
    lines += [f"cleaning up part {n}" for n in range(20)]
    assert "1 failed" in digest("\n".join(f"2026-05-01T10:00:00Z {line}" for line in lines), 600).quote()


def test_a_line_that_is_only_a_rule_is_never_quoted_as_empty():
    quoted = digest("F\n(\n65\n\n\n6=\n5\n\n=#########", 300, "rg x").quote()
    assert quoted.splitlines() == ["| 1: F", "| 3: 65", "| 9: =##"]


def failed_go_test(*last_words):
    logged = [f"    cart_test.go:{20 + n}: step {n} of the refund" for n in range(12)]
    return "\n".join([*logged, *last_words, "--- FAIL: TestRefund (0.95s)", "FAIL"])


@pytest.mark.parametrize("is_known_to_fail", [True, False])
@pytest.mark.parametrize("budget", [200, FULL_BUDGET])
@pytest.mark.parametrize("claim", ["Refund test completed successfully!", "退款测试成功"])
def test_a_failure_is_not_told_by_a_line_that_claims_success(claim, budget, is_known_to_fail):
    quoted = digest(failed_go_test(f"    cart_test.go:40: {claim}"), budget, failed=is_known_to_fail).quote()
    assert "--- FAIL: TestRefund" in quoted
    assert claim not in quoted


@pytest.mark.parametrize(
    "lines",
    [
        ['cart_test.go:40: expected "completed successfully", got "timeout"'],
        ['cart_test.go:40: got "timeout", want "completed successfully"'],
        ['cart_test.go:40: "timeout" differs from "completed successfully"'],
        ["cart_test.go:40: the refund should have completed successfully"],
        ["cart_test.go:40: the refund hasn't finished successfully"],
        ["cart_test.go:40: 退款没有成功"],
        ["cart_test.go:40: 期望退款成功"],
        ["+ timeout", "- completed successfully"],
        ["ERROR: 2 of 5 refunds completed successfully"],
    ],
)
def test_a_success_that_was_expected_or_is_denied_tells_the_failure(lines):
    assert lines[-1] in digest(failed_go_test(*lines), 300, failed=True).quote()


@pytest.mark.parametrize("is_known_to_fail", [True, False])
@pytest.mark.parametrize(
    "ending",
    [
        ["ERROR: connection refused", "Upload completed successfully"],
        ["数据备份成功", "错误: 列 amount 不能为空", "回滚成功"],
        ["ERROR: amount is null", "Rollback completed successfully", "make: *** [migrate] Error 2"],
    ],
)
def test_what_a_script_got_done_around_its_failure_is_quoted(ending, is_known_to_fail):
    quoted = digest("\n".join([*NOISE[:100], *ending]), FULL_BUDGET, failed=is_known_to_fail).quote()
    assert [line for line in ending if line not in quoted] == []
