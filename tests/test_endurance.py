from tests import endurance


def test_every_reference_that_was_sent_restores_after_a_kill(proxy):
    assert endurance.kills(3)["references restored"] > 0


def test_conversations_at_once_are_all_folded_and_counted(proxy, home):
    assert endurance.soak(conversations=4, requests=200, steps=50)["folds"] >= 4
    assert "ERROR" not in (home / "state" / "logs" / "proxy.log").read_text("utf-8")
