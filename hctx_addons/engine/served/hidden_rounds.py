"""The rounds within one reply that the client never sees: the model calls our tools, or a folded one."""

import time
from dataclasses import replace
from functools import partial

from hctx_addons.engine.definitions import holding
from hctx_addons.engine.history.history import Position
from hctx_addons.engine.history.shape import HELD, Part
from hctx_addons.engine.request import ModelRequest
from hctx_addons.engine.served import tools
from hctx_addons.engine.served.reply import JoinedReply
from hctx_addons.engine.served.splices import Splices
from hctx_addons.engine.wire.rounds import ROUNDS
from hctx_addons.engine.wire.rounds.base import Answer, Declaration, Hiding
from hctx_addons.engine.wire.toolbox import Toolbox


class HiddenRounds:
    def __init__(self, request: ModelRequest, served: tuple[Declaration, ...], client_end: Position) -> None:
        self.reply = JoinedReply(request.wire, request.body)
        self.started_over = False
        self._request, self._client_end, self._started = request, client_end, time.monotonic()
        self._served = frozenset(tool.name for tool in served)
        self._unseen: dict[str, str] = {}
        self._toolbox: Toolbox | None = None
        self._shown: set[str] = set()  # the definitions that this reply's rounds have shown

    def expect(self, unseen: dict[str, str], toolbox: Toolbox | None) -> None:
        """A round begins, whose model has not seen these definitions."""
        self._unseen = {name: text for name, text in unseen.items() if text not in self._shown}
        self._toolbox = toolbox
        served, held = self._served, frozenset(self._unseen)
        if toolbox:  # only its complete call tells which tool is meant, and we answer an invalid one
            served, held = served | {toolbox.name}, held | {toolbox.name.lower()}
        self.reply.expect(Hiding(served, held), toolbox)

    def next_request(self, asker: tools.Asker) -> ModelRequest:
        if self.reply.is_unsafe:
            return self.start_over()
        self.reply.answer(partial(self._answer, asker))
        request = self._request
        body, rounds = request.wire.body(request.content), ROUNDS[request.wire.name]
        fields = {key: value for key, value in body.fields.items() if key not in rounds.single_use}
        if self.reply.must_answer:
            rounds.forbid_calls(fields)
        return self._continued(body.rebuilt(fields, rounds.continued(body.items, self.reply.items)))

    @property
    def may_start_over(self) -> bool:
        return bool(self._shown) and not self.started_over

    def start_over(self) -> ModelRequest:
        """Where holding a call does not work: the client's request again, to go with whole definitions."""
        self.started_over = True
        self.reply.forget_rounds()
        return self._continued(self._request.content)

    def keep(self, asker: tools.Asker, splices: Splices) -> None:
        if splice := self.reply.splice(partial(self._answer, asker)):
            splices.add(self._client_end, *splice, self._request.project, self._request.caller.session)

    def _continued(self, content: bytes) -> ModelRequest:
        now = self._request.time + time.monotonic() - self._started
        return replace(self._request, content=content, time=now, continued=True)

    def _answer(self, asker: tools.Asker, call: Part) -> Answer:
        if call.tool in self._served:
            return tools.answer(asker, call)
        if self._toolbox and call.tool.lower() == self._toolbox.name.lower():
            return Answer(call, f"{HELD} {self._toolbox.usage}", failed=True)
        definition = self._unseen.get(call.tool.lower())
        if definition is None or definition in self._shown:
            return holding.answer(call, None)
        self._shown.add(definition)
        return holding.answer(call, definition)
