"""Digesting a huge new output before it is first sent, for clients whose hooks cannot replace it."""

from functools import lru_cache

from hctx_addons.engine.conversations import text_at
from hctx_addons.engine.fold import Addition
from hctx_addons.engine.history.pins import NeverFold
from hctx_addons.engine.history.step import Exchange, Step
from hctx_addons.engine.request import ModelRequest
from hctx_addons.engine.state import Reading, Shrunk
from hctx_core.calls.kinds import subject_of
from hctx_core.calls.results import header_length
from hctx_core.digest import FULL_BUDGET, shrinking
from hctx_core.index import originals
from hctx_core.index.originals import Holder
from hctx_core.original import Child, Original
from hctx_core.text import to_bytes

_SHORT_PREVIEW = 5000  # characters; a shorter result always stays, even beside a hook's digest of it
_SEE_THE_DIGEST = "[HyperContext kept the cut output out of the context. A digest of all of it follows.]"

_stored_text = lru_cache(maxsize=256)(text_at)

type _Replacement = tuple[str, list[Original]]  # the text, and what it stands for


def with_newest(reading: Reading, shrunk: tuple[Shrunk, ...], never: NeverFold) -> tuple[Shrunk, ...]:
    """`shrunk`, with those results of the newest step that a digest replaces from now on."""
    request, history = reading.request, reading.history
    step = history.step(history.length - 1)
    for exchange in step.exchanges:
        is_left_to_us = request.caller.shrinks == "all" or exchange.went_wrong
        if not is_left_to_us or exchange.attachments or never.names(exchange):
            continue
        replacement = _replacement(exchange, step)
        if replacement and not (step.number and _repeats(exchange, history.step(step.number - 1))):
            mark = history.result_marks(step.number, step.number + 1)[exchange.result_number]
            shrunk = (
                *shrunk,
                Shrunk(step.number, exchange.result_number, mark, _store(request, replacement)),
            )
    return shrunk


def worth_keeping(shrunk: tuple[Shrunk, ...], cut: int) -> tuple[Shrunk, ...]:
    return tuple(each for each in shrunk if each.step >= cut)


def replacements(reading: Reading, shrunk: tuple[Shrunk, ...], cut: int) -> tuple[Addition, ...]:
    """What stands for each shrunk result that is still in view. Its original is in the index by now."""
    request, history, found = reading.request, reading.history, []
    for number, place, mark, ref in shrunk:
        # A fork may have another result here, and a client may have cleared it.
        if number < cut or history.result_marks(number, number + 1)[place : place + 1] != [mark]:
            continue
        if not originals.exists(ref):
            step = history.step(number)
            exchange = step.answered_by(place)
            if not (replacement := exchange and _replacement(exchange, step)):
                continue
            ref = _store(request, replacement)
        found.append(Addition(number, place, _stored_text(ref)))
    return tuple(found)


def _repeats(exchange: Exchange, before: Step) -> bool:
    """Whether the model asks again for what it just got as a digest. That answer must come whole."""
    if any(each.title != exchange.title for each in before.exchanges):
        return False
    return any(_replacement(each, before) for each in before.exchanges)


def _replacement(exchange: Exchange, step: Step) -> _Replacement | None:
    """The exit status, and any words of the user's that the client appended, stay as they are."""
    result = exchange.result or ""
    if len(result) <= _SHORT_PREVIEW:
        return None
    found = _of_a_script(exchange) if exchange.unwrapped.script else _of_one_call(exchange, step)
    if not found:
        return None
    return "\n".join([found[0], *exchange.unwrapped.appended]), found[1]


def _of_one_call(exchange: Exchange, step: Step) -> _Replacement | None:
    result = exchange.result or ""
    status = result[: header_length(result)] or _status(exchange.exit_code)
    # A hook that had all of a cut output has digested it. Ours would be a second one, of less.
    notice = shrinking.cut_notice(subject_of(exchange.tool, exchange.arguments))
    beside = [*step.user, *(part for message in step.system for part in message.parts)]
    whole = [Original(to_bytes(result), title=exchange.subject[:300])]
    if any(notice in text for text in (*exchange.unwrapped.appended, *(part.text for part in beside))):
        return status + _SEE_THE_DIGEST, whole
    if (start := result.rfind(notice, -2 * FULL_BUDGET)) >= 0:
        return status + result[start:].removesuffix("</hook_context>"), whole
    if not shrinking.may_shrink(exchange.tool, exchange.arguments, result):
        return None
    text, original = shrinking.shrunk(result, exchange.tool, exchange.arguments, exchange.went_wrong)
    return status + text, [original]


def _of_a_script(exchange: Exchange) -> _Replacement | None:
    """Codex runs commands inside a script. Each command's output gets a digest of its own."""
    tool, arguments = exchange.inner[0], {"command": exchange.command}
    if not exchange.commands or exchange.still_running or exchange.unwrapped.script != "completed":
        return None
    texts, stored = ["Script completed"], []
    for run in exchange.unwrapped.runs:
        text = run.output
        if shrinking.may_shrink(tool, arguments, text):
            text, original = shrinking.shrunk(text, tool, arguments, bool(run.exit_code))
            stored.append(original)
        texts.append(text if run.exit_code is None else f"Exit code {run.exit_code}\n{text}")
    return ("\n".join(texts), stored) if stored else None


def _status(exit_code: int | None) -> str:
    return f"Exit code {exit_code}\n" if exit_code else ""


def _store(request: ModelRequest, replacement: _Replacement) -> str:
    text, replaced = replacement
    stored = Original(to_bytes(text), "fold", children=tuple(Child(each.ref) for each in replaced))
    originals.store([*replaced, stored], Holder(request.project, request.caller.session, "sandbox/content"))
    return stored.ref
