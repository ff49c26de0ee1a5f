"""Calls each hook only on the addons that have it."""

from collections.abc import Callable
from types import CoroutineType

from mitmproxy import exceptions, hooks
from mitmproxy.addonmanager import AddonManager, safecall, traverse
from mitmproxy.master import Master


class Dispatcher(AddonManager):
    """mitmproxy's own manager asks every addon about every hook, nine times for each request."""

    def __init__(self, master: Master) -> None:
        super().__init__(master)  # type: ignore[no-untyped-call]
        self._listeners: dict[str, list[Callable[..., object]]] = {}  # by the hook's name

    @classmethod
    def install(cls, master: Master) -> None:
        """Before any addon is added. All must be added before the proxy runs."""
        master.addons = cls(master)

    async def handle_lifecycle(self, event: hooks.Hook) -> None:
        """Without the hook `update`, which follows each of a flow's for the sake of a user interface."""
        await self.trigger_event(event)

    async def trigger_event(self, event: hooks.Hook) -> None:
        if event.name not in self._listeners:
            found = (getattr(addon, event.name, None) for addon in traverse(self.chain))
            self._listeners[event.name] = list(filter(callable, found))
        arguments = event.args()
        for listener in self._listeners[event.name]:
            try:
                if isinstance(pending := listener(*arguments), CoroutineType):
                    await pending
            except exceptions.AddonHalt:
                return
            except Exception:
                with safecall():  # logs it, and lets the other addons go on
                    raise
