import base64
import json
import re
import time

import pytest
from playwright.sync_api import expect

from hctx_cli.simulator.client import Results
from hctx_core.index import ledger, originals
from hctx_core.index.database import database
from hctx_core.index.originals import Holder
from hctx_core.original import Original
from tests.recorded import Talk

MARKUP = "\"'></pre></title><img src=x onerror=alert(1)><script>alert(1)</script>{{ 7*7 }} {x}"
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


def go(page, place):
    return page.goto(re.match(r".*/dashboard/\w+/", page.url)[0] + place)


def test_clicks_lead_from_the_overview_through_a_chapter_to_an_output(visit, proxy, hctx):
    talk = Talk(proxy, "one").hear("The very first words.").go_on(5)
    for number in range(20):  # so many of the user's words call for a chapter
        talk.hear(f"Part {number} of the task. " * 260)
    talk.go_on(195)
    totals = json.loads(hctx("stats", "--json").stdout)["totals"]
    page = visit()
    expect(page.locator(".tile strong").first).to_have_text(f"{totals['estimated_saving']:.1%}")

    page.locator("a[href^=conversation]").click()
    expect(page.locator(".chart path.fold")).to_have_count(totals["folds"])
    for summary in page.locator(".pair > div > pre").all_text_contents():
        assert summary.strip() in talk.provider.received[-1].text

    opened = page.locator(".pair", has=page.locator("h3", has_text="Chapter")).first.locator(".behind")
    opened.scroll_into_view_if_needed()
    opened = opened.locator(".opened").first
    while not opened.locator(".entry").count():
        opened.locator("summary").first.click()
        opened = opened.locator(".opened").first
        opened.locator("summary").first.wait_for()
    opened.locator(".result summary").first.click()
    opened.locator(".lines").wait_for()
    outputs = [
        result.text for entry in talk.sent if isinstance(entry, Results) for _, result in entry.answers
    ]
    assert "\n".join(opened.locator(".lines span").all_text_contents()) in outputs

    page.locator("summary", has_text="The opening").click()
    expect(page.locator("pre", has_text="The very first words.")).to_be_visible()
    page.locator("summary", has_text="Step 199").click()
    expect(page.get_by_role("heading", name="Step 199")).to_be_visible()


def test_stored_text_is_never_html(visit, proxy):
    Talk(proxy, "one").hear(MARKUP).go_on(2).hear(f"quokka {MARKUP}").go_on(50)
    named = dict.fromkeys(("project", "session", "client", "model", "host", "reason", "conversation"), MARKUP)
    ledger.record(**named, status=200, input=5, cost=5, direct_cost=5)
    drawing = Original(b"<svg onload='alert(1)'/>", "media", MARKUP, f"image/svg+xml{MARKUP}")
    text = Original(f"quokka {MARKUP}".encode(), title=MARKUP)
    originals.store([drawing, text], Holder(MARKUP, MARKUP, "sandbox/content"))
    page = visit()
    places = [link.get_attribute("href") for link in page.locator("td a").all()]
    places += [
        "",
        "clients",
        "storage",
        "search?q=quokka",
        f"search?q={MARKUP}",
        f"conversation?id={MARKUP}x",
    ]
    places += [f"ref?id={drawing.ref}", f"ref?id={text.ref}", f"purge?session={MARKUP}"]
    places += [f"ref?id={text.ref}&match=1&q={MARKUP}", f"storage?session={MARKUP}"]
    showing = 0
    for place in places:
        assert go(page, place).status < 500
        page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
        expect(page.locator("details[open] > .opened > a")).to_have_count(0)
        assert page.locator("main script, img[src=x], [onerror], [onload]").count() == 0
        showing += "onerror=alert(1)" in page.locator("main").text_content()
    assert showing >= 10


def test_search_opens_the_line_and_purge_removes_it(visit):
    lines = [f"line {number}" for number in range(1, 3000)]
    lines[1799] = "数据库连接被拒绝"
    picture = Original(base64.b64decode(PIXEL), "media", "image/png", "image/png")
    texts = [Original("\n".join(lines).encode(), title="build.log"), picture]
    originals.store(texts, Holder("/home/dev/订单", "one", "sandbox/content"))
    page = visit()
    go(page, f"ref?id={picture.ref}")
    assert page.locator("main img").evaluate("image => image.naturalWidth") == 1

    page.get_by_role("link", name="Search").click()
    page.get_by_role("searchbox").fill("连接")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="build.log").click()
    expect(page.locator("[data-line='1800']")).to_have_text("数据库连接被拒绝")
    expect(page.locator("[data-line='1800']")).to_be_in_viewport()
    page.get_by_role("link", name="From line").click()
    expect(page.locator("[data-line='2999']")).to_have_text("line 2999")

    page.get_by_role("link", name="Storage").click()
    page.get_by_role("link", name="Purge…").first.click()
    page.get_by_role("button", name="Delete for good").click()
    expect(page.get_by_role("status")).to_contain_text("Deleted 2 stored texts")
    go(page, "search?q=连接")
    expect(page.get_by_text("No matches.")).to_be_visible()


@pytest.mark.parametrize(
    ("locale", "scheme", "search"), [("en-US", "light", "Search"), ("zh-CN", "dark", "搜索")]
)
def test_every_page_fits_a_phone_in_the_readers_language_and_theme(visit, proxy, locale, scheme, search):
    page = visit(locale=locale, color_scheme=scheme, viewport={"width": 360, "height": 700})
    expect(page.get_by_text("hctx replay")).to_be_visible()
    Talk(proxy, "one").go_on(50)
    page.reload()
    conversation = page.locator("a[href^=conversation]").get_attribute("href")
    for place in ("", conversation, "search?q=order", "clients", "storage", "purge?older=3"):
        assert go(page, place).status == 200
        expect(page.locator("header").get_by_role("link", name=search)).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    red = page.evaluate("parseInt(getComputedStyle(document.body).backgroundColor.slice(4))")
    assert (red < 128) == (scheme == "dark")

    page.locator(".language").click()
    go(page, "clients")
    expect(page.locator("html")).to_have_attribute("lang", "zh" if locale == "en-US" else "en")


def test_a_browser_without_the_cookie_is_told_how_to_get_in(visit):
    page = visit()
    page.context.clear_cookies()
    assert page.reload().status == 403
    expect(page.locator("pre")).to_have_text("hctx dashboard")
    expect(page.locator("header")).to_have_css("display", "flex")


def test_a_tab_and_the_bare_address_outlast_a_restart(visit, browser, hctx, proxy):
    page = visit()
    go(page, "storage")
    hctx("start", "--restart")
    assert page.reload().status == 200
    page.goto(proxy)
    expect(page.get_by_role("heading", name="Overview")).to_be_visible()
    assert visit().url == page.url

    stranger = browser.new_page()
    stranger.goto(proxy)
    expect(stranger.locator("pre")).to_have_text("hctx dashboard")
    stranger.close()


def test_a_page_follows_its_conversation_and_keeps_what_was_opened(visit, proxy):
    talk = Talk(proxy, "one").hear("The very first words.").go_on(60)
    overview, page = visit(), visit()
    page.get_by_role("link", name="The very first words.").click()
    opened = page.locator(".steps > details", has=page.get_by_text("Step 58"))
    opened.locator("summary").first.click()
    opened.locator(".entry").first.wait_for()
    before = opened.text_content()

    talk.go_on(60)
    expect(page.locator("summary", has_text="Step 119")).to_be_visible()
    assert (opened.get_attribute("open"), opened.text_content()) == ("", before)
    assert "moved on" in opened.get_attribute("data-note")
    expect(opened).to_be_in_viewport()
    followed = page.locator(".pair:not([data-note]) h3").all_text_contents()
    last = page.locator(".behind > details").last
    last.scroll_into_view_if_needed()
    first_step = re.search(r"steps (\d+)", last.locator("summary").first.text_content())[1]
    expect(last.locator("h4").first).to_have_text(f"Step {first_step}")
    page.reload()
    assert page.locator(".pair h3").all_text_contents() == followed
    expect(overview.locator(".tile", has_text="folds:").locator("strong")).to_have_text("120")


def test_a_subject_leads_to_the_marked_line_its_conversation_and_its_storage(visit, proxy):
    said = "\n".join([*(f"point {number}" for number in range(200)), "mind the zeppelinmarble", "the end"])
    Talk(proxy, "one").hear("修复订单页面").go_on(9).hear(said).go_on(60)
    Talk(proxy, "two", seed=2).hear("Something else entirely.").go_on(2)
    page = visit(locale="zh-CN")
    go(page, "search?q=订单")
    expect(page.locator("td a")).to_have_text(["修复订单页面"])

    go(page, "search?q=zeppelinmarble qqqqqqqq")
    expect(page.get_by_text("未找到：qqqqqqqq")).to_be_visible()
    page.get_by_role("link", name="第 9 步 · 用户").click()
    expect(page.locator("#match")).to_have_text("mind the zeppelinmarble")
    expect(page.locator("mark")).to_be_in_viewport()
    page.get_by_role("link", name="修复订单页面").click()
    page.locator("main").get_by_role("link", name="存储").click()
    expect(page.locator("td a[href^=conversation]")).to_have_text(["修复订单页面"])


def test_a_match_far_into_a_line_is_shown_and_an_original_is_copied_whole(visit):
    spaced, long = Original(b"one\n\n\n  <b>two</b>\r\n"), Original(b"pad " * 30_000 + b"zeppelinmarble")
    originals.store([spaced, long], Holder("p", "one", "sandbox/content"))
    page = visit()
    go(page, "search?q=zeppelinmarble")
    page.locator(".hit h3 a").click()
    expect(page.locator("mark")).to_be_in_viewport()

    go(page, f"ref?id={spaced.ref}")
    page.locator(".lines").select_text()
    assert page.evaluate("getSelection().toString()").rstrip("\n") == "one\n\n\n  <b>two</b>"
    with page.expect_response("**/raw?*") as raw:
        page.get_by_role("link", name="Raw").click()
    assert raw.value.body() == spaced.content
    assert page.locator("b").count() == 0


def test_a_slow_purge_shows_progress_and_a_second_click_changes_nothing(visit, proxy):
    originals.store([Original(b"one"), Original(b"two")], Holder("p", "one", "sandbox/content"))
    page = visit()
    go(page, "purge?session=one")
    action = page.evaluate("document.forms[0].action")
    page.get_by_role("button", name="Delete for good").dblclick()
    expect(page.get_by_role("status")).to_contain_text("Deleted 2 stored texts")
    assert "Deleted 2 stored texts" in page.request.post(action, headers={"origin": proxy}).text()

    originals.store([Original(b"three")], Holder("p", "two", "sandbox/content"))
    go(page, "purge?session=two")
    with database.atomic():  # a reader holds up the end of a purge
        database.execute_sql("SELECT count(*) FROM original").fetchall()
        page.get_by_role("button", name="Delete for good").click()
        expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.get_by_role("status")).to_contain_text("Deleted 1 stored text and")


def test_the_overview_its_rows_and_stats_agree(visit, hctx):
    for days_ago, model, cost in ((20, "old", 90), (6.99, "dear", 40), (0, "cheap", 20)):
        figures = {"input": 100, "cost": cost * 1e4, "direct_cost": 1e6, "dollars": 2}
        ledger.record(
            time=time.time() - days_ago * 86_400, conversation="c", model=model, status=200, **figures
        )
    totals = json.loads(hctx("stats", "--since", "7d", "--json").stdout)["totals"]
    assert (round(totals["estimated_saving"], 3), round(totals["estimated_dollars_saved"], 2)) == (0.7, 2.8)
    page = visit()
    page.get_by_role("link", name="7 days").click()
    expect(page.locator(".tile strong")).to_contain_text(["70.0%", "$2.80", "$1.60"])
    expect(page.locator("tr", has_text="dear")).to_contain_text("$1.20")
    row = page.locator("tr", has=page.locator("a[href^=conversation]"))
    expect(row).to_contain_text("50.0%")
    row.get_by_role("link").click()
    expect(page.locator(".tile strong").first).to_have_text("50.0%")
