import json
from pathlib import Path

import pytest

from ca import authority
from hctx_core.clients import find_client
from hctx_core.config import Config
from launchers.client_settings import read_settings
from launchers.route import choose_route

GLM, GATEWAY = "https://open.bigmodel.cn/api/anthropic", "https://llm.example.com/v1"
CLAUDE_URL = ("env", "ANTHROPIC_BASE_URL")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text, encoding="utf-8"):
    file = Path(name).expanduser()
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text if isinstance(text, str) else json.dumps(text), encoding=encoding, newline="\r\n")


def route(client_id, *arguments, config=None, **environment):
    client = find_client(client_id)
    settings = read_settings(client.recipe, arguments, environment)
    return choose_route(
        client, client.recipe, settings, Config(config), authority.ensure(), "http://127.0.0.1:1"
    )


def test_a_clients_own_provider_is_intercepted():
    chosen = route("claude-code")
    assert (chosen.moved, chosen.hosts) == ({}, ["api.anthropic.com"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
def test_the_users_base_url_is_kept_however_the_file_was_saved(encoding):
    write(
        "~/.claude/settings.json",
        f'{{\n// 智谱的接口地址\n"env": {{"ANTHROPIC_BASE_URL": "{GLM}"}},\n}}',
        encoding,
    )
    chosen = route("claude-code", ANTHROPIC_BASE_URL=GATEWAY)
    assert (chosen.moved, chosen.hosts) == ({CLAUDE_URL: GLM}, [])


def test_a_base_url_that_leads_through_us_is_not_wrapped_twice():
    chosen = route("claude-code", ANTHROPIC_BASE_URL=f"http://127.0.0.1:1/launch/abc/bili/{GATEWAY}")
    assert chosen.moved == {CLAUDE_URL: GATEWAY}


def test_a_repositorys_base_url_is_never_passed_off_as_the_users():
    write(".claude/settings.json", {"env": {"ANTHROPIC_BASE_URL": GATEWAY}})
    chosen = route("claude-code", ANTHROPIC_BASE_URL=GLM)
    assert (chosen.moved, chosen.hosts) == ({}, ["open.bigmodel.cn", "api.anthropic.com"])
    assert "llm.example.com will not be folded" in chosen.notes[0]


def test_codex_moves_only_the_provider_in_use_and_only_when_that_is_certain():
    write(
        "~/.codex/config.toml",
        f'model_provider = "a"\n[model_providers]\na.base_url = "{GATEWAY}"\nb.base_url = "{GLM}"',
    )
    assert route("codex").moved == {("model_providers", "a", "base_url"): GATEWAY}
    assert route("codex", "-c", "model_provider=b").moved == {("model_providers", "b", "base_url"): GLM}
    write("~/.codex/config.toml", f'model_provider = "z.ai"\n[model_providers."z.ai"]\nbase_url = "{GLM}"')
    assert (route("codex").moved, route("codex").hosts[0]) == ({}, "open.bigmodel.cn")
    assert route("codex", "-c", f"openai_base_url={GLM}", "-c", "model_provider=openai").moved
    assert (
        route(
            "codex", "-c", f"openai_base_url={GLM}", "-c", "model_provider=openai", "--profile", "work"
        ).moved
        == {}
    )


def test_qwen_is_intercepted_where_the_ca_reaches_and_moved_elsewhere():
    write("~/.qwen/.env", "OPENAI_BASE_URL='https://dashscope.aliyuncs.com/v1'\n", "utf-8-sig")
    assert (route("qwen-code").moved, route("qwen-code").own_endpoint) == ({}, True)
    assert route("qwen-code", OPENAI_BASE_URL=GATEWAY).moved == {("env", "OPENAI_BASE_URL"): GATEWAY}


def test_a_model_that_we_cannot_reach_is_named_with_the_fix():
    write("~/.codebuddy/models.json", {"models": [{"url": GATEWAY}, {"url": "http://localhost:11434/v1"}]})
    rotate, prefix = route("codebuddy").notes
    assert rotate.endswith("run `hctx ca rotate`.")
    assert prefix.endswith("put http://127.0.0.1:1/bili/ in front of that base URL.")


@pytest.mark.parametrize(
    ("forced", "environment", "moved"),
    [("base-url", {}, True), ("intercept", {"ANTHROPIC_BASE_URL": GLM}, False)],
)
def test_the_config_can_choose_the_route(forced, environment, moved):
    chosen = route("claude-code", config={"clients": {"claude-code": {"route": forced}}}, **environment)
    assert (bool(chosen.moved), bool(chosen.hosts)) == (moved, not moved)
