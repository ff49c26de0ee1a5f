"""How a handoff reaches the next client: its first prompt names the briefing, and the proxy inserts it.

This works the same for every client, keeps the conversation off the command line, and lasts through a resume.
Where the proxy cannot rewrite the request, the model reads the mark and opens the briefing itself.
"""

import re

from hctx_core.original import REF

TITLE = "handoff"  # of the original that holds a briefing
MARK = re.compile(rf"\[handoff ({REF.pattern}): open it with decompress\]")
IN_PLACE = re.compile(rf"<handoff ({REF.pattern})>\n<subject>(?P<words>[^\n]*)</subject>\n.*</handoff>", re.S)


def first_prompt(ref: str) -> str:
    return f"Go on with the work that was handed over. [handoff {ref}: open it with decompress]"


def in_place_of_mark(ref: str, briefing: str) -> str:
    return f"\n<handoff {ref}>\n{briefing}</handoff>"
