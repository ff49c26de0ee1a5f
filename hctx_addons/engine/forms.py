"""The plainer forms that a refused request steps down to, and what a conversation learns from that."""

from dataclasses import replace

from hctx_addons.engine.state import Reading, State
from hctx_addons.engine.wire.view import Form
from hctx_core.pricing import models

_STEPS_AFTER_REFUSAL = 30  # before we try rewriting again
_INVALID = (400, 422)
# These are about the account or the load. Sending another form would not help.
_NEVER_ABOUT_FORM = (401, 402, 407, 408, 429, 503, 504, 529)


def outline(form: Form, model: str) -> str:
    """The same for two requests whose rewriting differs only by new steps at the end."""
    return f"{model} {form.fold.cut if form.fold else 0} {len(form.served)} {bool(form.definitions)}"


def may_be_refusal(status: int, form: Form, reading: Reading) -> bool:
    """Whether the status may be a refusal of this form.

    Until a form has been accepted once, almost any error may be one: a chat template refuses with 500.
    """
    if status in _INVALID:
        return True
    is_untried = outline(form, reading.request.model) != reading.before.accepted_form
    return is_untried and status >= 400 and status not in _NEVER_ABOUT_FORM


def plainer_than(form: Form, reading: Reading) -> list[Form]:
    """The forms to try next, in order.

    First without our cache marks. Then also without old thinking, with alternating roles, or with whole tool
    definitions. Last, the request as it came.
    """
    request, history = reading.request, reading.history
    thinking_from = form.thinking_from
    if any(entry.thinking_size for entry in history.entries):
        # Manual thinking is required in the open turn.
        manual = request.wire.thinks_manually(request.body)
        thinking_from = max(thinking_from, history.turn_start() if manual else history.length)
    unmarked = form._replace(lifetimes=None)
    forms = [
        unmarked,
        unmarked._replace(thinking_from=thinking_from),
        unmarked._replace(alternates=True),
        unmarked._replace(thinking_from=thinking_from, definitions=None),
        Form(),
    ]
    if models.binds_thinking(request.answering_model) or form.thinking_from:
        # Thinking that was signed over a folded history is not valid in the original one.
        forms.append(Form(thinking_from=thinking_from))
    return forms


def gave_up_rewriting(refused: Form, taken: Form) -> bool:
    return bool(refused.fold or refused.served or refused.replacements) and not taken.tool


def keeping_to(taken: Form, refused: Form, state: State) -> State:
    """The provider took one form after refusing another, so the conversation keeps the one it took."""
    if gave_up_rewriting(refused, taken):
        state = replace(state, shrunk=(), fold_ref=None, unfolded_until=state.length + _STEPS_AFTER_REFUSAL)
    elif taken.thinking_from == refused.thinking_from:
        marks_refused = state.marks_refused or refused.lifetimes is not None
        state = replace(state, marks_refused=marks_refused, alternates=taken.alternates)
    if refused.definitions and not taken.definitions:
        state = replace(state, definitions_refused=True)
    if taken.thinking_from != refused.thinking_from or not taken.fold:
        state = replace(state, thinking_from=taken.thinking_from)
    return state
