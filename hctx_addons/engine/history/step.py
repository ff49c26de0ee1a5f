"""One step, with each call beside its result."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from hctx_addons.engine.history.shape import HELD, Attachment, Message, Part
from hctx_core.calls.call import Call
from hctx_core.calls.messages import published_by
from hctx_core.calls.outcome import Outcome


@dataclass
class Exchange(Call):
    """A call in its place in a history."""

    step: int = 0
    name: str = ""  # of the tool, without its namespace
    call_id: str = ""
    result_number: int = 0  # among the results of its step
    attachments: tuple[Attachment, ...] = ()  # of the result

    @cached_property
    def published(self) -> tuple[str, str] | None:
        """For a commit or a pull request: what the command does, and its message."""
        return published_by(self.command)


@dataclass
class Step:
    number: int
    assistant: list[Part] = field(default_factory=list)  # all but its calls
    exchanges: list[Exchange] = field(default_factory=list)
    user: list[Part] = field(default_factory=list)  # all in the user's role but the results
    system: list[Message] = field(default_factory=list)
    held: list[Exchange] = field(default_factory=list)  # calls that we answered with a definition; none ran

    @property
    def said(self) -> str:
        return "\n".join(part.text for part in self.assistant if part.kind == "text").strip()

    @property
    def talk(self) -> list[str]:
        """The words of the model and the user, with the model's commands and searches but no file's text."""
        asked = (call.subject for call in self.exchanges if not (call.read or call.edits))
        return [*(part.text for part in (*self.assistant, *self.user)), *asked]

    def answered_by(self, result_number: int) -> Exchange | None:
        answered = (each for each in self.exchanges if each.result is not None)
        return next((each for each in answered if each.result_number == result_number), None)


def make_step(number: int, messages: Iterable[Message]) -> Step:
    step, results = Step(number), 0
    for message in messages:
        if message.role == "system":
            step.system.append(message)
            continue
        for part in message.parts:
            if part.kind == "call":
                step.exchanges.append(_exchange(part, number))
            elif part.kind == "result":
                exchange = _asker(step, part)
                exchange.result, exchange.attachments = part.text, part.attachments
                exchange.flag, exchange.result_number = _flag(part), results
                results += 1
                if part.text.startswith(HELD):
                    step.exchanges.remove(exchange)
                    step.held.append(exchange)
            else:
                (step.assistant if message.role == "assistant" else step.user).append(part)
    return step


def _exchange(call: Part, step: int) -> Exchange:
    tool = f"{call.namespace}__{call.tool}" if call.namespace else call.tool
    arguments = call.arguments if isinstance(call.arguments, dict) else {"input": call.arguments}
    return Exchange(tool, arguments, step=step, name=call.tool, call_id=call.call_id)


def _flag(result: Part) -> Outcome:
    if result.failed is None:
        return Outcome.UNKNOWN
    return Outcome.FAILED if result.failed else Outcome.SUCCEEDED


def _asker(step: Step, result: Part) -> Exchange:
    """The first unanswered call that fits. Gemini's calls may have no ids, only names."""
    for call in step.exchanges:
        fits = call.call_id == result.call_id if call.call_id and result.call_id else call.tool == result.tool
        if fits and call.result is None:
            return call
    step.exchanges.append(Exchange(result.tool or "tool", {}, step=step.number))
    return step.exchanges[-1]
