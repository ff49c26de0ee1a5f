"""What a hook can answer, and each client's words for it. None of them approves a call."""

from hctx_core.hooks.dialects import Dialect
from hctx_hooks.json_fields import dumps


class Answer:
    def __init__(self, *, context: str = "", refusal: str = "", replacement: object = None) -> None:
        self.context = context  # added to what the model sees
        self.refusal = refusal  # why the call is not made
        self.replacement = replacement  # of the call's result


def spoken(answer: Answer, dialect: Dialect, event: str) -> str:
    refusal = {"permissionDecision": "deny", "permissionDecisionReason": answer.refusal}
    said: dict[str, object] = {**refusal} if answer.refusal else {}
    if answer.context:
        said["additionalContext"] = answer.context
    if answer.replacement:
        said["updatedToolOutput"] = answer.replacement
    match dialect.answers:
        case "snake case":
            return dumps({"additional_context": answer.context} if answer.context else {})
        case "plain context" if answer.context:
            return answer.context
        case "decision" if answer.refusal:
            return dumps({"decision": "deny", "reason": answer.refusal})
        case "top level" if said:
            return dumps(said)
    return dumps({"hookSpecificOutput": {"hookEventName": dialect.events[event], **said}}) if said else ""
