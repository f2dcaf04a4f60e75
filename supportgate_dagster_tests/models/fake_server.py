"""A model server on a free loopback port, for the faults that a real one will not produce on demand.

It speaks Ollama's, OpenAI's and Anthropic's APIs, so the real SDKs run against it.

    with FakeServer() as server:
        server.answer = lambda call: {"reply": "Hello", "examples_used": [1]}
        server.fail(http(503), after=5)
        chat = Models(server.settings(drafter="ollama:writer"), cache).chat("drafter")
"""

import json
import re
import threading
import zlib
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from supportgate_dagster.core.settings.brand import ModelSettings

MODELS = ("writer", "critic", "labeller", "embedder")  # what it lists as an Ollama server
DIMENSIONS = 96
INPUT_TOKENS, OUTPUT_TOKENS = 100, 10


@dataclass
class Call:
    """One request to chat or to embed."""

    path: str
    body: dict
    headers: dict
    number: int  # from 1, in the order of arrival
    finished: bool = False  # it was answered without a fault

    @property
    def model(self):
        return self.body["model"]

    @property
    def embeds(self):
        return "input" in self.body

    @property
    def system(self):
        return self.body.get("system") or self.body["messages"][0]["content"]

    @property
    def user(self):
        return self.body["messages"][-1]["content"]

    @property
    def schema(self):
        return json.loads(self.system.rpartition("\n")[2])


def http(status, body="error", headers=None):
    """A fault: this response, whatever was asked."""
    return lambda handler, call: handler.send(status, body, headers)


def says(text, stopped=True, input_tokens=INPUT_TOKENS):
    """A fault: a well-formed response that holds this text."""
    return lambda handler, call: handler.send(200, _chat_response(call, text, stopped, input_tokens))


def die(handler, call):
    """A fault: the connection closes without a response."""


def hang(handler, call):
    """A fault: no response until the server stops."""
    handler.server.fake.stopping.wait()


def drip(handler, call):
    """A fault: a response that never ends, and is never silent for long."""
    handler.send_response(200)
    handler.end_headers()
    while not handler.server.fake.stopping.wait(0.02):
        handler.wfile.write(b" ")


def any_valid_answer(call):
    """An answer that fits the call's schema, and is always the same for the same prompt."""
    schema, seed = call.schema, zlib.crc32(call.user.encode())

    def value(node):
        if "$ref" in node:
            return value(schema["$defs"][node["$ref"].rpartition("/")[2]])
        if "anyOf" in node:
            return value(node["anyOf"][0])
        if "enum" in node or "const" in node:
            choices = node.get("enum") or [node["const"]]
            return choices[seed % len(choices)]
        if node["type"] == "object":
            return {name: value(child) for name, child in node.get("properties", {}).items()}
        if node["type"] == "array":
            return [value(node["items"])] * max(1, node.get("minItems", 1))
        return {"string": "Please try restarting the app.", "boolean": False}.get(node["type"], 1)

    return value(schema)


def bag_of_words(text):
    vector = [0.01] * DIMENSIONS
    for word in re.findall(r"\w+", text.lower()):
        vector[zlib.crc32(word.encode()) % DIMENSIONS] += 1
    return vector


class FakeServer:
    def __init__(self):
        self.calls, self.arriving = [], threading.Lock()
        self.answer = any_valid_answer  # call -> a dict, or the text itself
        self.fault = lambda call: None  # call -> a fault, or None to answer
        self.digests = {f"{name}:latest": f"digest-of-{name}" for name in MODELS}
        self.stopping = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.fake = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self.stopping.set()
        self._http.shutdown()
        self._http.server_close()

    def fail(self, fault, after=0, times=None):
        """Answer `after` more calls, then give this fault `times` times, or until `mend`."""
        first = len(self.calls) + after + 1
        last = float("inf") if times is None else first + times
        self.fault = lambda call: fault if first <= call.number < last else None

    def mend(self):
        self.fault = lambda call: None

    @property
    def addresses(self):
        """The keys of [models] that lead all three providers here."""
        return {"ollama_host": self.url, "openai_base_url": f"{self.url}/v1", "anthropic_base_url": self.url}

    def settings(self, **keys):
        return ModelSettings(**self.addresses | keys)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        digests = self.server.fake.digests
        self.send(200, {"models": [{"model": name, "digest": digest} for name, digest in digests.items()]})

    def do_POST(self):
        fake = self.server.fake
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        with fake.arriving:
            fake.calls.append(call := Call(self.path, body, headers, len(fake.calls) + 1))
        if fault := fake.fault(call):
            with suppress(OSError):  # the client gave up
                fault(self, call)
            return
        call.finished = True
        if call.embeds:
            vectors = [bag_of_words(text) for text in body["input"]]
            data = [{"index": index, "embedding": vector} for index, vector in enumerate(vectors)]
            self.send(200, {"embeddings": vectors} if self.path == "/api/embed" else {"data": data})
        else:
            answer = fake.answer(call)
            self.send(200, _chat_response(call, answer if isinstance(answer, str) else json.dumps(answer)))

    def send(self, status, body, headers=None):
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in {"content-type": "application/json", **(headers or {})}.items():
            self.send_header(name, value)
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


def _chat_response(call, text, stopped=True, input_tokens=INPUT_TOKENS):
    message, reason = {"role": "assistant", "content": text}, "stop" if stopped else "length"
    if call.path == "/api/chat":
        counts = {"prompt_eval_count": input_tokens, "eval_count": OUTPUT_TOKENS}
        return {"message": message, "done": True, "done_reason": reason, **counts}
    if call.path.endswith("/messages"):
        return {
            "content": [{"type": "text", "text": text}],
            "stop_reason": "end_turn" if stopped else "max_tokens",
            "usage": {"input_tokens": input_tokens, "output_tokens": OUTPUT_TOKENS},
        }
    return {
        "choices": [{"message": message, "finish_reason": reason}],
        "usage": {"prompt_tokens": input_tokens, "completion_tokens": OUTPUT_TOKENS},
    }
