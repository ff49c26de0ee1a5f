"""Which pieces of file text a fold shows already. Those are the likeliest, and come up at every step."""

from hctx_addons.engine.working_set.file_text import Piece


class InView:
    def __init__(self) -> None:
        self._latest: tuple[frozenset[str], set[Piece]] = frozenset(), set()

    def found_in(self, lines: frozenset[str]) -> set[Piece]:
        """The pieces that were found among these lines so far. The caller adds those that it finds."""
        before, found = self._latest
        if lines is not before:
            # A copy, since another branch of the conversation may still be using the earlier lines.
            found = set(found) if lines >= before else set()
            self._latest = lines, found
        return found
