"""A scripted model on 127.0.0.1.

Speaks Anthropic Messages, OpenAI chat completions, OpenAI Responses and Gemini.
The script is a list of steps; each agent request consumes one:

  {"text": "hi"}                       final answer (the default once the script ends)
  {"shell": "echo hi"}                 call the host's shell tool, in "folder" if the step has one
  {"read": "/a/file"}                  read a file with the host's own tool, or else with its shell
  {"write": "/a/file"}                 create a file with the host's own tool, or else with a patch
  {"tool": "recall", "args": {...}}    call the offered tool whose name is, or ends with, this
  {"tool": "exec", "input": "..."}     call a free-form tool of the Responses API (Codex's code mode)

Optional on any step: "input_tokens" (reported usage: inflate it to trigger
auto-compaction) and "before" (a function to call first).
Side requests (titles, summaries) get a canned reply and consume nothing.
"""

import json
import re
import shlex
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise

SHELL_TOOLS = {
    "Bash": "command",
    "bash": "command",
    "shell": "command",
    "run_shell_command": "command",
    "exec_command": "cmd",
    "shell_command": "command",
}
FOLDER_ARGUMENTS = ("workdir", "dir_path", "directory", "cwd")
FILE_TOOLS = {"read": ("Read", "read", "read_file", "view"), "write": ("Write", "write", "write_file", "create")}
COMPACTION = re.compile(r"create a detailed summary of|CONTEXT CHECKPOINT COMPACTION|<state_snapshot>|## Objective")
SUMMARY = "<summary><state_snapshot>\n## Objective\n- MOCK_SUMMARY\n</state_snapshot></summary>"
# With its notes on, Codex runs such an agent beside the conversation.
NOTE_KEEPER = "## Memory Writing Agent"
DELEGATION = {"description": "look around", "prompt": "Remember that I prefer yarn"}
SUBAGENT_CALLS = {
    "claude": {"tool": "Agent", "args": {**DELEGATION, "subagent_type": "general-purpose", "run_in_background": False}},
    "copilot": {"tool": "task", "args": {**DELEGATION, "name": "look", "agent_type": "general-purpose"}},
    "opencode": {"tool": "task", "args": {**DELEGATION, "subagent_type": "general"}},
    "opencode2": {"tool": "subagent", "args": {**DELEGATION, "agent": "general"}},
    "qwen": {"tool": "agent", "args": {**DELEGATION, "subagent_type": "scout", "run_in_background": False}},
}
# Qwen Code gives a hook's text only to an agent whose prompt has a place for it, which its built-in ones lack.
QWEN_AGENT = "---\nname: scout\ndescription: Looks around\n---\nLook around.\n${hook_context}\n"


def sent(requests):
    """The agent's requests, as text."""
    return [json.dumps(request["body"], ensure_ascii=False) for request in requests if request["kind"] == "agent"]


def arrivals(text, requests):
    """Return the numbers of the requests that hold the text more often than the one before."""
    counts = [0, *(request.count(text) for request in sent(requests))]
    return [number for number, (before, after) in enumerate(pairwise(counts)) if after > before]


def offered_tools(body: dict) -> list[dict]:
    """Flatten the tool declarations of any of the four APIs."""
    tools = list(body.get("tools") or [])
    for item in body.get("input") or []:  # Responses: tools may also arrive as input items
        if isinstance(item, dict):
            tools += item.get("tools") or []
    flat = []
    for tool in tools:
        if "functionDeclarations" in tool:
            flat += tool["functionDeclarations"]
        elif tool.get("type") == "namespace":
            flat += [{**inner, "namespace": tool["name"]} for inner in tool["tools"]]
        else:
            flat.append(tool.get("function", tool))
    return [t for t in flat if "name" in t]


def schema_of(tool: dict) -> dict:
    return tool.get("input_schema") or tool.get("parameters") or tool["parametersJsonSchema"]


def file_step(action: str, path: str, tools: list[dict]) -> dict:
    tool = next((t for t in tools if t["name"] in FILE_TOOLS[action]), None)
    if not tool:
        patch = f"apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: {path}\n+quokka\n*** End Patch\nEOF"
        return {"shell": f"cat {shlex.quote(path)}" if action == "read" else patch}
    schema = schema_of(tool)
    values = dict.fromkeys(("file_path", "filePath", "path"), path) | dict.fromkeys(("content", "file_text"), "quokka")
    return {"tool": tool["name"], "args": {key: values[key] for key in schema["properties"] if key in values}}


def resolve_call(step: dict, tools: list[dict]) -> dict | None:
    for action in FILE_TOOLS.keys() & step.keys():
        step = file_step(action, step[action], tools)
    if "shell" in step:
        tool = next((t for t in tools if t["name"] in SHELL_TOOLS), {"name": "shell"})
        args = {SHELL_TOOLS[tool["name"]]: step["shell"]}
        if "folder" in step:
            known = schema_of(tool)["properties"]
            args[next(key for key in FOLDER_ARGUMENTS if key in known)] = step["folder"]
        if tool["name"] == "bash":
            args["description"] = "run a command"
    elif "tool" in step:
        want, args = step["tool"], step.get("args", {})
        matches = [t for t in tools if t["name"] == want] or [t for t in tools if t["name"].endswith(want)]
        tool = matches[0] if matches else {"name": want}
    else:
        return None
    return {
        "id": "call_" + uuid.uuid4().hex[:12],
        "name": tool["name"],
        "namespace": tool.get("namespace"),
        "args": args,
    }


# Each encoder returns (non-streaming body, [(SSE event name or None, data), ...]).


def anthropic(step, call, body):
    usage = {"input_tokens": step.get("input_tokens", 100), "output_tokens": 5}
    if call:
        block = {"type": "tool_use", "id": call["id"], "name": call["name"], "input": call["args"]}
        start, delta = {**block, "input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(call["args"])}
    else:
        block = {"type": "text", "text": step["text"]}
        start, delta = {**block, "text": ""}, {"type": "text_delta", "text": step["text"]}
    stop = "tool_use" if call else "end_turn"
    message = {
        "id": "msg_" + uuid.uuid4().hex[:12],
        "type": "message",
        "role": "assistant",
        "model": body.get("model"),
        "content": [block],
        "stop_reason": stop,
        "stop_sequence": None,
        "usage": usage,
    }
    events = [
        {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": start},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop, "stop_sequence": None}, "usage": usage},
        {"type": "message_stop"},
    ]
    return message, [(e["type"], e) for e in events]


def chat(step, call, body):
    tokens = step.get("input_tokens", 100)
    usage = {"prompt_tokens": tokens, "completion_tokens": 5, "total_tokens": tokens + 5}
    message = {"role": "assistant", "content": None if call else step["text"]}
    if call:
        message["tool_calls"] = [
            {
                "index": 0,
                "id": call["id"],
                "type": "function",
                "function": {"name": call["name"], "arguments": json.dumps(call["args"])},
            }
        ]
    finish = "tool_calls" if call else "stop"
    base = {"id": "chatcmpl-" + uuid.uuid4().hex[:12], "created": int(time.time()), "model": body.get("model")}
    chunk = {**base, "object": "chat.completion.chunk"}
    whole = {
        **base,
        "object": "chat.completion",
        "usage": usage,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
    }
    return whole, [
        (None, {**chunk, "choices": [{"index": 0, "delta": message, "finish_reason": None}]}),
        (None, {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage}),
        (None, "[DONE]"),
    ]


def responses(step, call, body):
    tokens, uid = step.get("input_tokens", 100), uuid.uuid4().hex[:12]
    if call:
        item = {"call_id": call["id"], "name": call["name"]}
        if "input" in step:
            item.update(type="custom_tool_call", input=step["input"])
        else:
            item.update(type="function_call", arguments=json.dumps(call["args"]))
        if call["namespace"]:
            item["namespace"] = call["namespace"]
    else:
        item = {
            "type": "message",
            "role": "assistant",
            "id": "msg_" + uid,
            "content": [{"type": "output_text", "text": step["text"]}],
        }
    whole = {
        "id": "resp_" + uid,
        "output": [item],
        "usage": {"input_tokens": tokens, "output_tokens": 5, "total_tokens": tokens + 5},
    }
    events = [
        {"type": "response.created", "response": {"id": whole["id"]}},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": whole},
    ]
    return whole, [(e["type"], e) for e in events]


def gemini(step, call, body):
    tokens = step.get("input_tokens", 100)
    part = {"functionCall": {"name": call["name"], "args": call["args"]}} if call else {"text": step["text"]}
    whole = {
        "candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": tokens, "candidatesTokenCount": 5, "totalTokenCount": tokens + 5},
    }
    return whole, [(None, whole)]


ROUTES = {
    "/messages": anthropic,
    "/chat/completions": chat,
    "/responses": responses,
    ":generateContent": gemini,
    ":streamGenerateContent": gemini,
}


class MockModel(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self, script: list[dict]):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script, self.requests = list(script), []
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def next_step(self, body: dict) -> tuple[str, dict]:
        turns = body.get("messages") or body.get("input") or body.get("contents") or []
        last = json.dumps([t for t in turns if t.get("role") != "system"][-1:])
        if COMPACTION.search(last) and "MOCK_SUMMARY" not in last:
            return "compaction", {"text": SUMMARY}
        if not offered_tools(body) or NOTE_KEEPER in json.dumps(turns):
            return "side", {"text": "MOCK_SIDE_REPLY"}
        return "agent", self.script.pop(0) if self.script else {"text": "Done."}

    def handle_error(self, request, client_address):
        pass  # hosts drop connections when they exit


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def reply(self, status, data, content_type="application/json"):
        raw = (data if isinstance(data, str) else json.dumps(data)).encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(raw)))
        self.end_headers()
        self.wfile.write(raw)

    def do_GET(self):
        self.reply(404, {})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        path = self.path.split("?")[0]
        record = {"kind": "other", "body": body}
        self.server.requests.append(record)
        if path.endswith(("count_tokens", ":countTokens")):
            return self.reply(200, {"input_tokens": 100, "totalTokens": 100})
        encode = next((f for suffix, f in ROUTES.items() if path.endswith(suffix)), None)
        if encode is None:
            return self.reply(404, {})
        record["kind"], step = self.server.next_step(body)
        if "before" in step:
            step["before"]()
        whole, events = encode(step, resolve_call(step, offered_tools(body)), body)
        if not (body.get("stream") or "streamGenerateContent" in path):
            return self.reply(200, whole)
        frames = [
            (f"event: {name}\n" if name else "") + f"data: {d if isinstance(d, str) else json.dumps(d)}\n\n"
            for name, d in events
        ]
        return self.reply(200, "".join(frames), "text/event-stream")
