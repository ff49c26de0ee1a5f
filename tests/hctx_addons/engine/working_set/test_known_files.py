"""The working set never shows a line that the history gives reason to doubt."""

import random
from itertools import count

import pytest

from tests.hctx_addons.engine.story import Story

CART = "/shop/src/cart.py"
TEXT = "TAX_RATE = 0.07\n\ndef total_with_tax(cart):\n    return sum(cart) * (1 + TAX_RATE)"
MODIFIED = (
    f"The file {CART} has been updated.  The user modified your proposed changes before accepting them."
)


@pytest.fixture
def story():
    story = Story()
    story.read(CART, TEXT)
    return story


@pytest.mark.parametrize(
    "happening",
    [
        lambda story: story.run("git checkout -- src/cart.py"),
        lambda story: story.run("sed -i s/0.07/0.19/ src/cart.py"),
        lambda story: story.run("cd src && cat > cart.py <<EOF\nTAX_RATE = 0.19\nEOF"),
        lambda story: story.run("git rm src/cart.py", "rm 'src/cart.py'"),
        lambda story: story.run("black . && false", "Exit code 1", error=True),
        lambda story: story.run("npm run check", "Checked 9 files in 8ms. Fixed 1 file."),
        lambda story: story.run("python -c \"open('src/cart.py', 'w')\""),
        lambda story: story.run(r"Set-Content src\cart.py 'x'"),
        lambda story: story.run("cat src/cart.py", "cat: src/cart.py: No such file or directory"),
        lambda story: story.call("mcp__ide__rewrite", "Done", relative_path="src/cart.py"),
        lambda story: story.call("mcp__ide__find_and_replace", "Done", file="src/cart.py"),
        lambda story: story.call("run_shell_command", "", command="git stash", dir_path="src"),
        lambda story: story.call("ctx_batch_execute", "", commands=[{"command": "git pull"}]),
        lambda story: story.call("Task", "I raised the rate in cart.py.", prompt="Raise the rate."),
        lambda story: story.system(f"Note: {CART} changed on disk since you last read it."),
        lambda story: story.run(
            "ls", f"a\n\n<system-reminder>\nNote: {CART} was modified\n</system-reminder>"
        ),
        lambda story: story.edit(CART, "0.07", "0.19", MODIFIED),
        lambda story: story.edit(CART, "0.07", "0.19", "Queued for review"),
        lambda story: story.edit(CART, "0.07", "0.19", "Failed to edit, 0 occurrences found"),
        lambda story: story.edit("src/cart.py", "TAX_RATE = 0.07", "TAX_RATE = 0.2"),
        lambda story: story.edit(CART, "TAX_RATE = 0.08", "TAX_RATE = 0.2"),
        lambda story: story.read(CART, "TAX_RATE = 0.2", limit=1),
        lambda story: story.reply("Done.", "I changed cart.py by hand."),
        lambda story: story.reply("Done.", "<bash-input>git stash</bash-input>"),
    ],
)
def test_a_doubted_text_is_dropped(story, happening):
    assert "TAX_RATE = 0.07" in story.known_lines()[CART]
    happening(story)
    assert not {"TAX_RATE = 0.07", "TAX_RATE = 0.19"} & set(story.known_lines().get(CART, ()))


@pytest.mark.parametrize(
    "happening",
    [
        lambda story: story.edit(CART, "0.07", "0.19", "approval request failed"),
        lambda story: story.edit(CART, "0.08", "0.19", "Could not find oldString in the file."),
        lambda story: story.run("grep -n TAX src/cart.py && pytest src/cart.py"),
        lambda story: story.run("sed -i s/a/b/ src/mail.py"),
        lambda story: story.run("git stash", "The user doesn't want to proceed", error=True),
    ],
)
def test_a_text_that_nothing_touched_stays(story, happening):
    happening(story)
    assert story.known_lines()[CART] == TEXT.split("\n")


@pytest.mark.parametrize(
    "happening",
    [
        lambda story: story.edit("c:/用户 目录/Shop/Cart.py", "TAX_RATE = 0.07", "TAX_RATE = 0.2"),
        lambda story: story.edit(r"C:\用户 目录\SHOP\CART.PY", "TAX_RATE = 0.07", "TAX_RATE = 0.2"),
        lambda story: story.edit(r".\cart.py", "TAX_RATE = 0.07", "TAX_RATE = 0.2"),
        lambda story: story.run(r"Set-Content 'c:\用户 目录\shop\cart.py' 'x'"),
        lambda story: story.run("sed -i s/0.07/0.2/ '/c/用户 目录/Shop/Cart.py'"),
        lambda story: story.run("python -c \"open('cart.py', 'w')\""),
        lambda story: story.system(
            r"Note: c:\用户 目录\shop\cart.py changed on disk since you last read it."
        ),
        lambda story: story.reply("Done.", "I changed cart.py by hand."),
    ],
)
def test_a_doubted_text_is_dropped_however_windows_spells_the_path(happening):
    story, known = Story(), "C:/用户 目录/Shop/Cart.py"
    story.read(r"C:\用户 目录\Shop\Cart.py", TEXT)
    assert "TAX_RATE = 0.07" in story.known_lines()[known]
    happening(story)
    assert "TAX_RATE = 0.07" not in story.known_lines().get(known, ())


def test_a_message_of_the_clients_is_not_taken_for_the_files_text(story):
    story.call("Read", "Too many reads at once.\nTry again in a moment.", file_path=CART)
    assert story.known_lines() == {}


def test_one_files_text_never_stands_under_anothers_name():
    story = Story()
    story.read("/shop/packages/api/src/config.py", "PORT = 'of the api package'")
    story.run("cat src/config.py", "PORT = 'of the whole project'")
    story.run("cd packages/web")
    story.run("cat src/config.py", "PORT = 'of the web package'")
    for path, lines in story.known_lines().items():
        assert lines == ["PORT = 'of the api package'" if "api" in path else "PORT = 'of the whole project'"]


class Disk:
    """Files that change as a story tells. Every change leaves some trace in it."""

    PATHS = ("/shop/src/cart.py", "/shop/api/src/cart.py", "/shop/src/mail.py")

    def __init__(self, seed):
        self.dice, self.story, self._numbers = random.Random(seed), Story(), count()
        self.files = {path: self._lines(12) for path in self.PATHS}

    def _lines(self, number):
        forms = ("value_{0} = compute_it({0})", "v{0} = 1", "    }}", "")
        return [f"first = {next(self._numbers)}"] + [
            self.dice.choices(forms, (5, 3, 1, 1))[0].format(next(self._numbers)) for _ in range(number - 1)
        ]

    def go_on(self):
        path = self.dice.choice(self.PATHS)
        name = self.dice.choice([path, path, path.removeprefix("/shop/")])
        acts = (
            self.read,
            self.read_part,
            self.cat,
            self.edit,
            self.patch,
            self.fail,
            self.write,
            self.change,
        )
        self.dice.choices(acts, (3, 4, 2, 6, 3, 2, 1, 2))[0](path, name)

    def read(self, path, name):
        self.story.read(name, "\n".join(self.files[path]))

    def read_part(self, path, name):
        first = self.dice.randrange(len(self.files[path]))
        self.story.read(name, "\n".join(self.files[path][first : first + 5]), first + 1, offset=first + 1)

    def cat(self, path, name):
        self.story.run(f"cat {name}", "\n".join(self.files[path]) + "\n")

    def _replacing(self, path):
        """Old and new text of which the old occurs once, or None."""
        lines = self.files[path]
        first = self.dice.randrange(len(lines))
        old = lines[first : first + self.dice.randint(1, 3)]
        if not old[0].strip(" }") or "\n".join(lines).count("\n".join(old)) != 1:
            return None
        new = [*old[: self.dice.randrange(len(old))], *self._lines(self.dice.randint(1, 2))]
        lines[first : first + len(old)] = new
        return old, new

    def edit(self, path, name):
        if change := self._replacing(path):
            self.story.edit(name, *map("\n".join, change))

    def patch(self, path, name):
        if change := self._replacing(path):
            hunk = "\n".join([*(f"-{line}" for line in change[0]), *(f"+{line}" for line in change[1])])
            patch = f"*** Begin Patch\n*** Update File: {name}\n@@\n{hunk}\n*** End Patch"
            self.story.call("apply_patch", "Success. Updated the following files:", input=patch)

    def fail(self, path, name):
        words = ("Failed to edit, 0 occurrences", "approval request failed", "Error: locked", "Pending")
        self.story.edit(name, self.dice.choice(self.files[path]) or "x", "never = 1", self.dice.choice(words))

    def write(self, path, name):
        self.files[path] = self._lines(8)
        self.story.call(
            "Write", "Wrote file successfully.", file_path=name, content="\n".join(self.files[path])
        )

    def change(self, path, name):
        if not self._replacing(path):
            return
        ways = ("sed -i s/a/b/ {}", "git checkout -- {}", "cp /x/new.py {}", "cat > {} <<E\nx\nE", "./fix {}")
        ways += ("git stash pop", "ruff check --fix", "ls | xargs perl -pi -e s/a/b/", "cd /shop && black {}")
        if self.dice.random() < 0.2:
            self.story.run("sleep 1")
            self.story.system(f"Note: {path} changed on disk since you last read it.")
        else:
            self.story.run(self.dice.choice(ways).format(name))


@pytest.mark.parametrize("seed", range(40))
def test_every_known_line_is_on_the_disk(seed):
    disk, shown = Disk(seed), 0
    for _ in range(60):
        disk.go_on()
        for name, lines in disk.story.known_lines().items():
            on_disk = disk.files[name if name.startswith("/") else f"/shop/{name}"]
            assert [line for line in lines if line and line not in on_disk] == []
            shown += len(lines)
    assert shown > 200
