"""Folded requests through models' own chat templates. The stand-in answers what a template lets through."""

import copy
import json

import jinja2
import pytest

from hctx_cli.simulator.provider import Call, Refusal, Reply
from tests.hctx_addons.bench import REF, Bench
from tests.server.programs import TEMPLATES, llama_server, post

FAMILIES = [
    *("qwen3_coder", "qwen3_8", "glm4_7", "glm5_3", "deepseekv3", "deepseekv4_1_flash"),
    *("mistral_nemo", "mistral_medium_3_5", "gemma3", "gemma4"),
    *("Kimi-K2-Instruct", "Kimi-K2-Thinking", "Kimi-K3"),
]
WANT_ALTERNATION = {"mistral_nemo", "gemma3"}


def through_two_folds(render, makes_calls=True):
    """`render` gives a request's prompt, or raises a refusal. Returns the last form."""
    bench, prompts = Bench("chat", model="house-model"), []

    def script(prompt):
        number = len(bench.client.history)
        if number % 5 == 0 or not makes_calls:
            return Reply(f"Step {number} is done.")
        return Reply(calls=(Call("Bash", {"command": f"make {number}"}, f"{number:09}"),))  # Mistral's ids

    bench.provider.script = script
    bench.provider.refuse = lambda exchange: prompts.append(render(exchange.body))
    bench.client.say("Build everything.")
    for step in range(100):
        log = "".join(f"step {step} built target {line} of the shop\n" for line in range(180))
        (bench.client.answer if bench.send().reply.calls else bench.client.say)(log)
        if sum(attempt.new_fold for attempt in bench.sent) == 2:
            break
    else:
        pytest.fail(f"there were no two folds: {bench.provider.refusals[:1]}")
    refs = REF.findall(json.dumps(bench.provider.received[-1].body))
    assert refs
    assert [text for text in ("Build everything.", *refs) if text not in prompts[-1]] == []
    return bench.sent[-1].form


@pytest.mark.parametrize("name", FAMILIES)
def test_with_jinja(name):
    """As the Python servers render them. llama.cpp's own engine cannot run the newest."""

    def raise_exception(message):
        raise Refusal(message, 500)

    environment = jinja2.Environment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    environment.filters["tojson"] = lambda value, **options: json.dumps(value, **options)
    source = (TEMPLATES / f"{name}.jinja").read_text(encoding="utf-8")
    template = environment.from_string(
        source, {"raise_exception": raise_exception, "bos_token": "", "eos_token": ""}
    )

    def render(body):
        messages = copy.deepcopy(body["messages"])
        for message in messages:
            message["content"] = message["content"] or ""
            for call in message.get("tool_calls", []) if name != "deepseekv3" else ():  # it wants a string
                call["function"]["arguments"] = json.loads(call["function"]["arguments"])
        return template.render(messages=messages, tools=body["tools"], add_generation_prompt=True)

    form = through_two_folds(render, makes_calls=name != "gemma3")  # it has no place for a call
    assert form.alternates == (name in WANT_ALTERNATION)


def test_llama_cpp_refuses_roles_that_do_not_alternate_and_takes_the_next_form():
    def render(body):
        status, _, content = post(f"{server.url}/apply-template", body)
        if status != 200:
            raise Refusal(content.decode(), status)
        return json.loads(content)["prompt"]

    with llama_server("mistral_nemo", 512) as server:
        assert through_two_folds(render).alternates
