"""The providers' own SDKs, with their stream accumulators, hold long conversations through the base URL."""

import json
import re
from itertools import pairwise

import anthropic
import openai
import pytest
from google import genai
from google.genai import types

from hctx_cli.simulator.provider import Call, Provider, Reply, serve
from tests.agent import Agent
from tests.hctx_addons.wired import status_of

STEPS = 150
SCHEMA = {"type": "object", "properties": {"command": {"type": "string"}}}


def anthropic_agent(base, run):
    client, messages = (
        anthropic.Anthropic(base_url=base, api_key="made-up", max_retries=0),
        [{"role": "user", "content": "Go."}],
    )
    while True:
        with client.messages.stream(
            model="claude-opus-5-6",
            max_tokens=1000,
            thinking={"type": "adaptive"},
            cache_control={"type": "ephemeral"},
            tools=[{"name": "Bash", "input_schema": SCHEMA}],
            messages=messages,
        ) as stream:
            reply = stream.get_final_message()
        (call,) = (block for block in reply.content if block.type == "tool_use")
        assert reply.stop_reason == "tool_use"
        messages.append({"role": "assistant", "content": reply.content})
        result = {"type": "tool_result", "tool_use_id": call.id, "content": run(call.name, call.input)}
        messages.append({"role": "user", "content": [result]})
        usage = reply.usage
        size = usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens
        yield "".join(block.text for block in reply.content if block.type == "text"), size


def chat_agent(base, run):
    client, messages = (
        openai.OpenAI(base_url=f"{base}/v1", api_key="made-up", max_retries=0),
        [{"role": "user", "content": "Go."}],
    )
    tools = [{"type": "function", "function": {"name": "Bash", "parameters": SCHEMA}}]
    while True:
        with client.chat.completions.stream(
            model="kimi-k2.5", tools=tools, messages=messages, stream_options={"include_usage": True}
        ) as stream:
            reply = stream.get_final_completion()
        message = reply.choices[0].message
        (call,) = message.tool_calls
        assert (message.role, reply.choices[0].finish_reason) == ("assistant", "tool_calls")
        output = run(call.function.name, json.loads(call.function.arguments))
        messages += [message.to_dict(), {"role": "tool", "tool_call_id": call.id, "content": output}]
        yield message.content, reply.usage.prompt_tokens


def responses_agent(base, run):
    client, items = (
        openai.OpenAI(base_url=f"{base}/v1", api_key="made-up", max_retries=0),
        [{"role": "user", "content": "Go."}],
    )
    tools = [{"type": "function", "name": "Bash", "parameters": SCHEMA}]
    while True:
        with client.responses.stream(model="gpt-5.2", tools=tools, input=items, store=False) as stream:
            numbers = [event.sequence_number for event in stream]
            reply = stream.get_final_response()
        assert numbers == list(range(len(numbers)))
        (call,) = (item for item in reply.output if item.type == "function_call")
        output = run(call.name, json.loads(call.arguments))
        items += [
            *(item.to_dict(warnings=False) for item in reply.output),
            {"type": "function_call_output", "call_id": call.call_id, "output": output},
        ]
        yield reply.output_text, reply.usage.input_tokens


def gemini_agent(base, run):
    client = genai.Client(api_key="made-up", http_options=types.HttpOptions(base_url=base))
    tool = types.Tool(
        function_declarations=[types.FunctionDeclaration(name="Bash", parameters_json_schema=SCHEMA)]
    )
    chat = client.chats.create(model="gemini-3-pro-preview", config=types.GenerateContentConfig(tools=[tool]))
    message = "Go."
    while True:
        chunks = list(chat.send_message_stream(message))
        parts = [part for chunk in chunks for part in chunk.candidates[0].content.parts]
        (call,) = (part.function_call for part in parts if part.function_call)
        assert [
            chunk.candidates[0].finish_reason for chunk in chunks if chunk.candidates[0].finish_reason
        ] == ["STOP"]
        response = types.FunctionResponse(
            id=call.id, name=call.name, response={"output": run(call.name, call.args)}
        )
        message = types.Part(function_response=response)
        yield (
            "".join(part.text or "" for part in parts if not part.thought),
            chunks[-1].usage_metadata.prompt_token_count,
        )


@pytest.mark.long
@pytest.mark.parametrize("sdk_agent", [anthropic_agent, chat_agent, responses_agent, gemini_agent])
def test_a_long_conversation_with_folds_and_recalls(sdk_agent, proxy, hctx):
    sources, outputs, recalled = Agent(1), [], []

    # Gemini's SDK keeps each chunk as a turn of its own, and the stand-in takes no call after a model's turn.
    remark = "" if sdk_agent is gemini_agent else "Next."

    def run(name, arguments):
        assert name == "Bash"
        outputs.append(f"output of {arguments['command']}\n{sources._source('order')}")
        return outputs[-1]

    def model(prompt):
        last = prompt.pieces[-1].text
        if len(recalled) % 2:
            recalled.append(last)
        elif len(outputs) in (60, 85, 110):
            command, ref = re.findall(r"- \$ (step \d+) → .*(ctx://\w+)", prompt.text)[0]
            recalled.append(outputs[int(command.split()[1])])
            return Reply("Let me look.", (Call("decompress", {"ref": ref}),), "I need that output.")
        return Reply(remark, (Call("Bash", {"command": f"step {len(outputs)}"}),), remark and "On we go.")

    provider = Provider(model, binds_thinking=True)
    with serve(provider) as url:
        agent = sdk_agent(f"{proxy}/bili/{url}", run)
        for step in range(STEPS):
            text, context_size = next(agent)
            assert "".join(text.split()) == "Letmelook." * (step in (60, 85, 110)) + remark
            assert context_size == provider.received[-1].usage.input

    assert provider.refusals == []
    assert len(recalled) == 6
    for wanted, got in zip(recalled[::2], recalled[1::2], strict=True):
        assert wanted in got or json.dumps(wanted)[1:-1] in got
    usages = [exchange.usage for exchange in provider.received]
    misses = sum(later.read < earlier.input for earlier, later in pairwise(usages[10:]))
    totals = status_of(hctx)["totals"]
    assert 3 <= misses == totals["folds"]
    assert (totals["requests"], totals["recalls"]) == (STEPS + 3, 3)
