"""The items of a history as they were sent, where most of them were already in the request before."""

from collections.abc import Buffer, Sequence
from dataclasses import dataclass
from typing import overload


@dataclass(frozen=True, eq=False)
class Items(Sequence[Buffer]):
    """The settled items are those that the next request will probably begin with.

    A request reads few of them, so each is cut out of the body only when it is asked for.
    """

    content: memoryview
    starts: Sequence[int]  # of each settled item
    ends: Sequence[int]
    rest: list[Buffer]
    digest: int  # of the body up to the end of the settled items
    earlier_digest: int | None  # the same of an earlier request, if this body begins with those bytes

    @property
    def settled(self) -> int:
        return len(self.ends)

    def __len__(self) -> int:
        return len(self.ends) + len(self.rest)

    @overload
    def __getitem__(self, index: int) -> Buffer: ...
    @overload
    def __getitem__(self, index: slice) -> list[Buffer]: ...
    def __getitem__(self, index: int | slice) -> Buffer | list[Buffer]:
        if isinstance(index, slice):
            return [self[at] for at in range(len(self))[index]]
        at = index if index >= 0 else range(len(self))[index]
        settled = len(self.ends)
        return self.content[self.starts[at] : self.ends[at]] if at < settled else self.rest[at - settled]
