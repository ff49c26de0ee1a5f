import pytest

from launchers.linked_home import linked_home

OURS = {".gemini/policies/ours.toml": b"ours"}


@pytest.fixture
def real(tmp_path):
    for name in (".gemini/settings.json", ".gemini/tmp/chat", ".gemini/policies/mine.toml", "code/main.py"):
        (tmp_path / "real" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "real" / name).write_text("old")
    return tmp_path / "real"


def contents(folder):
    return {
        file.relative_to(folder).as_posix(): file.read_text() for file in folder.rglob("*") if file.is_file()
    }


def test_what_the_client_writes_ends_up_in_the_real_home(real, tmp_path):
    stand_in, before = tmp_path / "state" / "home", contents(real)
    with linked_home(real, stand_in, OURS, is_shared=lambda: False):
        assert (stand_in / "code/main.py").read_text() == "old"
        assert (stand_in / ".gemini/policies/ours.toml").read_text() == "ours"
        (stand_in / ".gemini/tmp/another").write_text("new")
        (stand_in / ".gemini/oauth_creds.json").write_text("new")
        (stand_in / ".gemini/draft").write_text("new")
        (stand_in / ".gemini/draft").replace(stand_in / ".gemini/settings.json")
    written = (".gemini/tmp/another", ".gemini/oauth_creds.json", ".gemini/settings.json")
    assert contents(real) == before | dict.fromkeys(written, "new")
    assert not stand_in.exists()


def test_it_stays_while_another_launch_uses_it_and_is_tidied_by_the_next(real, tmp_path):
    stand_in = tmp_path / "state" / "home"
    with linked_home(real, stand_in, OURS, is_shared=lambda: True):
        (stand_in / ".gemini/state.json").write_text("new")
    assert (stand_in / ".gemini/settings.json").read_text() == "old"
    with linked_home(real, stand_in, OURS, is_shared=lambda: False):
        assert (real / ".gemini/state.json").read_text() == "new"
