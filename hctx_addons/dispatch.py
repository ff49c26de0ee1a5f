"""Calls each hook only on the addons that have it."""

from mitmproxy import exceptions, hooks
from mitmproxy.addonmanager import AddonManager, safecall, traverse
from mitmproxy.master import Master


class Dispatcher(AddonManager):
    """mitmproxy's own manager asks every addon about every hook, nine times for each request."""

    def __init__(self, master: Master) -> None:
        super().__init__(master)  # type: ignore[no-untyped-call]
        self._listeners: dict[str, list[object]] = {}  # by the hook's name

    @classmethod
    def install(cls, master: Master) -> None:
        """Before any addon is added. All must be added before the proxy runs."""
        master.addons = cls(master)

    async def trigger_event(self, event: hooks.Hook) -> None:
        if event.name not in self._listeners:
            self._listeners[event.name] = [
                addon for addon in self.chain if any(hasattr(each, event.name) for each in traverse([addon]))
            ]
        for addon in self._listeners[event.name]:
            try:
                with safecall():
                    await self.invoke_addon(addon, event)
            except exceptions.AddonHalt:
                return
