"""What the providers' own SDKs say of their formats."""

from hctx_addons.fold.history import HistoryReader
from hctx_addons.rewrite import accounting
from hctx_addons.wire import WIRES
from hctx_addons.wire.body import dump
from hctx_core.usage import Usage
from tests.hctx_addons.bench import Bench


def test_no_cut_can_fall_between_a_program_its_calls_and_its_output():
    items = [{"role": "user", "content": "Go."}, {"type": "program", "call_id": "p", "code": "twice()"}]
    for call_id in "ab":
        items.append({"type": "function_call", "call_id": call_id, "name": "Bash", "arguments": "{}"})
        items.append({"type": "function_call_output", "call_id": call_id, "output": "ok"})
    items += [{"type": "program_output", "call_id": "p"}, {"role": "assistant", "content": "Done."}]
    history = HistoryReader().read("", list(map(dump, items)), lambda at: WIRES["responses"].read(items[at]))
    assert list(history.starts) == [1, 7, 8]


def test_usage_that_adds_up_a_hosted_tools_rounds_forces_no_fold():
    bench = Bench(config={"models": {"claude-sonnet-4-5": {"window": 80_000}}})
    tokens = bench.run_until_fold().usage.input
    accounting.settle(bench.sent[-1], Usage(4 * tokens, 0, 0))
    bench.rewriter.note(bench.sent[-1])
    bench.step()
    assert not bench.sent[-1].new_fold
