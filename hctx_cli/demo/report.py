"""What the demo prints. Every figure is the stand-in provider's own count."""

import textwrap
from collections.abc import Iterator

from hctx_cli.demo import agent
from hctx_cli.demo.runs import MODEL, Restored
from hctx_cli.simulator.provider import Exchange
from hctx_core.figures import counted

SUMMARY_LINES, RESTORED_LINES, WIDTH, BAR = 30, 6, 100, 24

INTRODUCTION = f"""\
The agent is scripted and the provider is a stand-in, so this needs no key and no network.
The proxy is the real one, in a scratch home. The agent takes {agent.STEPS} steps: it fixes a made-up bug,
then reads the source of Python's asyncio. It does so once directly, and once through HyperContext.
"""


def report(direct: list[Exchange], folded: list[Exchange], restored: Restored) -> Iterator[str]:
    yield "Context, in tokens"
    yield f"  step  {'without':<{BAR + 10}}with HyperContext"
    largest = max(exchange.usage.input for exchange in direct)
    for step in range(10, agent.STEPS + 1, 10):
        sizes = (run[step - 1].usage.input for run in (direct, folded))
        cells = (f"{size:>7,} {'#' * round(BAR * size / largest):<{BAR}}" for size in sizes)
        yield f"  {step:>4}  {'  '.join(cells)}".rstrip()

    without, with_us = _bill(direct), _bill(folded)
    yield f"\nBill, in input tokens at full price ({MODEL}: cache reads 0.1, writes 1.25 or 2, output 5)"
    yield f"  without  {without:>11,.0f}"
    yield f"  with     {with_us:>11,.0f}  {with_us / without:.0%} of that, our tools and one recall included"

    texts = (piece.text for piece in folded[-1].prompt.of_kind("text"))
    summary = next(text for text in texts if "</hypercontext>" in text).partition("</hypercontext>\n")[2]
    yield "\nThe first summary, as the model sees it"
    yield from _excerpt(summary, SUMMARY_LINES)

    verdict = "identical to" if restored.text == restored.original else "DIFFERENT FROM"
    yield f"\ndecompress {restored.ref}: {len(restored.text):,} characters, {verdict} the tool's output"
    yield from _excerpt(restored.text, RESTORED_LINES)


def _bill(run: list[Exchange]) -> float:
    return sum(exchange.usage.input_cost() + 5 * exchange.usage.output for exchange in run)


def _excerpt(text: str, most: int) -> Iterator[str]:
    lines = [part for line in text.expandtabs(4).splitlines() for part in textwrap.wrap(line, WIDTH) or [""]]
    yield from (f"  | {line}".rstrip() for line in lines[:most])
    if len(lines) > most:
        yield f"  ({counted(len(lines) - most, 'more line')})"
