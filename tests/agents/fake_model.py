"""A loopback stand-in for the model APIs of Anthropic, OpenAI and Google, which plays a script and keeps requests."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def _anthropic(call, number):
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": call["name"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call["args"])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "m", "content": []}
    return [
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def _openai(call, number):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    if call:
        item = {"type": "function_call", "call_id": f"call_{number}", "arguments": json.dumps(call["args"])}
        item |= {key: value for key, value in call.items() if key != "args"}
    return [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{number}"}},
    ]


def _google(call, number):
    part = {"functionCall": call} if call else {"text": "Done."}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        routes = {"/messages": _anthropic, "/responses": _openai, ":streamGenerateContent": _google}
        speak = next((speak for end, speak in routes.items() if self.path.partition("?")[0].endswith(end)), None)
        if speak is None:
            return self.send_error(404)
        model, call = self.server, None
        if body.get("tools"):  # Otherwise it is a chore, such as naming the conversation.
            request = json.dumps(body, ensure_ascii=False)
            # A subagent has its task, but not the call that gave it.
            delegated = model.TASK in request and not re.search(rf'(prompt|message)\\?": \\?"{model.TASK}', request)
            (model.delegated_requests if delegated else model.requests).append(request)
            calls = model.delegated_calls if delegated else model.calls
            call = calls.pop(0) if calls else None
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in speak(call, len(model.requests + model.delegated_requests)):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        return None

    def log_message(self, *_):
        pass


@contextmanager
def fake_model():
    """It makes each of its `calls` of a tool in turn. At a None, or at their end, it says that it is done.

    As a subagent that was given `TASK`, it makes its `delegated_calls` instead.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as model:
        model.requests, model.calls, model.url = [], [], f"http://127.0.0.1:{model.server_port}"
        model.delegated_requests, model.delegated_calls, model.TASK = [], [], "Have a look around"
        threading.Thread(target=model.serve_forever).start()
        try:
            yield model
        finally:
            model.shutdown()
