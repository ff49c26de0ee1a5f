import json

import pytest

from hctx_core import HctxError
from hctx_core import home as homes
from hctx_core.config import Config, load_config
from hctx_core.pricing.prices import tariff_of

COMMENTED = """{
  // 谨慎一些，保留更多的步骤
  "profile": "careful", /* 端口 */
  "compression": {"port": 9000,},
}
""".replace("\n", "\r\n")


def write(content):
    homes.write_private(homes.config_file(), content if isinstance(content, bytes) else content.encode())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_file_as_users_save_it_is_read_and_keeps_its_comments(hctx, encoding):
    write(COMMENTED.encode(encoding))
    assert (load_config()["profile"], load_config()["compression.port"]) == ("careful", 9000)
    for key, value in [
        ("compression.port", "9001"),
        ("models.glm-4.7.window", "150000"),
        ("sandbox.enabled", "false"),
    ]:
        assert hctx("config", "set", key, value).returncode == 0
    config = load_config()
    assert (config["profile"], config["compression.port"], config["sandbox.enabled"]) == (
        "careful",
        9001,
        False,
    )
    assert config.named("models") == {"glm-4.7": {"window": 150000}}
    assert any(
        "谨慎一些".encode(codec) in homes.config_file().read_bytes()
        for codec in ("utf-8", "utf-16-le", "gbk")
    )


@pytest.mark.parametrize(
    ("key", "nearest"),
    [
        ("profil", "profile"),
        ("port", "compression.port"),
        ("memory.retentiondays", "memory.retentionDays"),
        ("models.k2.5.windw", "models.k2.5.window"),
    ],
)
def test_set_refuses_a_typo_with_the_nearest_key(hctx, key, nearest):
    refused = hctx("config", "set", key, "1")
    assert (refused.returncode, refused.stderr) == (
        1,
        f"Error: unknown key {key}; the nearest is {nearest}\n",
    )


def test_an_unknown_key_in_the_file_is_a_warning(hctx):
    write('{"compresion": {"port": 1}}')
    shown = hctx("config", "show")
    assert json.loads(shown.stdout)["compression"]["port"] == 8787
    assert "unknown key compresion.port; the nearest is compression.port" in shown.stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"profile": "fast"}', 'profile must be one of aggressive, balanced, careful, not "fast"'),
        ('{"profile": "快"}', 'careful, not "快"'),
        ('{"compression": {"port": true}}', "compression.port must be a whole number"),
        ('{"sandbox": false}', "sandbox must be an object"),
        ('{"version": 2}', "a newer file needs a newer hctx"),
        ("[]", "one JSON object"),
        ('{\n"profile": "careful"\n"version": 1}', "line 3"),
    ],
)
def test_a_bad_file_is_an_error_that_names_the_cause(content, cause):
    write(content)
    with pytest.raises(HctxError, match=cause) as error:
        load_config()
    assert str(homes.config_file()) in str(error.value)


def test_a_refused_proxy_url_is_not_quoted():
    write('{"compression": {"upstreamProxy": "me:s3cret@proxy.example:8080"}}')
    with pytest.raises(HctxError, match="no password") as error:
        load_config()
    assert "s3cret" not in str(error.value)


def test_set_refuses_a_clients_alias_but_takes_any_commands_name(hctx):
    for alias in ("claude", "Claude-Code"):
        refused = hctx("config", "set", f"clients.{alias}.foldSubscription", "false")
        assert (refused.returncode, "write clients.claude-code" in refused.stderr) == (1, True)
    for name in ("claude-code", "kimi", "my-agent"):
        assert hctx("config", "set", f"clients.{name}.serveTools", "never").returncode == 0


def test_set_repairs_a_bad_value_and_leaves_a_broken_file_alone(hctx):
    write('{"profile": "fast"}')
    assert hctx("config", "set", "profile", "careful").returncode == 0
    assert load_config()["profile"] == "careful"
    write("{broken")
    assert hctx("config", "set", "profile", "careful").returncode == 1
    assert homes.config_file().read_text() == "{broken"


def test_init_writes_defaults_that_read_back_and_changes_nothing_later(hctx, home):
    assert hctx("init").returncode == 0
    assert (load_config().as_json(), load_config().warnings) == (Config().as_json(), [])
    assert {"bin", "config.json", "data", "state"} <= {path.name for path in home.iterdir()}
    write('{"profile": "careful"}')
    assert hctx("init").stdout.startswith("Kept")
    assert hctx("config", "path").stdout == f"{home / 'config.json'}\n"


def test_an_unknown_model_has_cautious_defaults_and_no_price_until_the_user_gives_one():
    unknown = tariff_of("house-model", "https://llm.example", Config())
    assert (unknown.window, unknown.prices.dollars) == (128_000, None)
    own = Config({"models": {"House-Model": {"window": 64000, "inputPrice": 2, "cacheReadPrice": 0.5}}})
    priced = tariff_of("team/house-model", "https://llm.example", own)
    assert (priced.window, priced.prices.dollars, priced.prices.read) == (64000, 2, 0.25)


def test_a_long_prompt_is_priced_in_its_tier():
    tariff = tariff_of("gpt-6.3-astra", "https://gateway.example", Config())
    assert tariff.prices_at(272_001).dollars == 2 * tariff.prices_at(272_000).dollars
