import re
import time
from importlib.resources import files

from jinja2 import Environment, nodes

from hctx_addons.dashboard import charts, pages, rendering
from hctx_addons.dashboard.chinese import CHINESE
from hctx_addons.dashboard.purges import Purges
from hctx_core.config import Config
from hctx_core.figures import money, short_count
from hctx_core.index import declared_tools, ledger
from hctx_core.index.activity import Point
from hctx_core.index.declared_tools import Carrier, Declared


def test_every_phrase_has_its_chinese_with_the_same_blanks():
    templates = (files("hctx_addons.dashboard") / "templates").iterdir()
    trees = [Environment().parse(template.read_text("utf-8")) for template in templates]
    calls = [call for tree in trees for call in tree.find_all(nodes.Call)]
    phrases = [call.args[0] for call in calls if getattr(call.node, "name", "") == "t"]
    written = {phrase.value for phrase in phrases if isinstance(phrase, nodes.Const)}
    assert len(written) > 100
    assert written - CHINESE.keys() == set()
    for english, chinese in CHINESE.items():
        assert set(re.findall(r"{\w+}", english)) == set(re.findall(r"{\w+}", chinese))


def test_the_clients_page_names_unused_tools_and_servers_as_text():
    ledger.record(client="codex", input=1)
    tools = [Declared(name, 3000, 500, time.time(), None) for name in ("mcp__<b>__open", "<i>")]
    declared_tools.save((Carrier("", "", "codex"), tool) for tool in tools)
    template, values = pages.clients(pages.Asked({}, Config({}), Purges()))
    page = rendering.render(template, "en", query={}, page=template, **values)
    assert "2 of 2 tool definitions are folded: 6.0 KB is sent as 1.0 KB." in page
    assert "<td>MCP server &lt;b&gt; (tools: 1)</td>" in page
    assert "<td>&lt;i&gt;</td>" in page


def test_the_clients_page_advises_a_resume_only_while_folding_is_paused():
    ledger.record(client="codex", input=1, reason="folding is paused (hctx resume)")
    for is_paused in (True, False):
        config = Config({"compression": {"paused": is_paused}})
        template, values = pages.clients(pages.Asked({}, config, Purges()))
        page = rendering.render(template, "en", query={}, page=template, **values)
        assert "1 not folded: folding is paused" in page
        assert ("To go on: hctx resume" in page) == is_paused


def test_a_count_of_one_reads_well_in_both_languages():
    ledger.record(session="one", input=1)
    query = {"session": "one"}
    template, values = pages.confirm_purge(pages.Asked(query, Config({}), Purges()))
    english, chinese = (
        rendering.render(template, tag, query=query, page=template, **values) for tag in ("en", "zh")
    )
    assert "Delete 0 stored texts and the figures of 1 request?" in english
    assert "删除 0 条已存储的文本和 1 次请求的统计？" in chinese


def test_the_language_is_the_first_wish_that_we_have():
    wishes = ["zh-CN,zh;q=0.9,en;q=0.8", "de-DE,en;q=0.7,zh;q=0.3", "ja,zh-TW;q=0.5", "zh_CN", ""]
    assert list(map(rendering.language_for, wishes)) == ["zh", "en", "zh", "zh", "en"]


def test_a_chart_starts_at_zero_and_marks_each_event_on_its_request():
    points = [Point(0, 100, 100), Point(1, 200, 300, folded=True), Point(2, 0, 400, False, True, True)]
    chart = charts.context_chart(points)
    assert (chart.ours, chart.direct) == ("0.0,75.0 50.0,50.0 100.0,100.0", "0.0,75.0 50.0,25.0 100.0,0.0")
    assert [(mark.kind, mark.number) for mark in chart.marks] == [("fold", 2), ("recall", 3), ("miss", 3)]


def test_figures_keep_their_sign_and_round_into_the_next_unit():
    assert list(map(short_count, [999, 1500, -25_400, 999_900, 3.2e9])) == [
        "999",
        "1.5k",
        "-25.4k",
        "1M",
        "3.2B",
    ]
    assert list(map(money, [1234.5, -0.6, -0.001])) == ["$1,234.50", "-$0.60", "$0.00"]
