"""The stub model's server: it records each request and answers it from the script.

Side requests never consume the script. Once the script runs out, the prompt's commands apply.
"""

import contextlib
import dataclasses
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.agents.stub import anthropic, commands, completions, gemini, responses
from tests.agents.stub.steps import Fail, Say, Usage

SIDE_REPLY = "Stub summary"
APIS = {
    "/messages": anthropic,
    "/responses": responses,
    "/chat/completions": completions,
    ":streamGenerateContent": gemini,
    ":generateContent": gemini,
}


class StubModel:
    def __init__(self, port=0, log=None):
        self.requests = []
        self.side_requests = []
        self.limits = None
        """The `Limits` that every reply reports, if any."""
        self._log = log
        self._script = []
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()

    def script(self, *replies, when="", api=None):
        """Queue replies. Those with `when` are kept for prompts that contain it, and go first.

        Those with `api` are kept for requests to that API, which tells racing agents apart.
        """
        steps = [each if isinstance(each, list) else [each] for each in replies]
        with self._lock:
            self._script += [(when, api, each) for each in steps]
            self._script.sort(key=lambda entry: not entry[0])

    def clear_script(self):
        with self._lock:
            self._script.clear()

    def answer(self, request):
        with self._lock:
            if self._log:
                with self._log.open("a") as log:
                    print(json.dumps(dataclasses.asdict(request)), file=log)
            if request.is_side:
                self.side_requests.append(request)
                return [Say(SIDE_REPLY)]
            self.requests.append(request)
            for index, (when, api, steps) in enumerate(self._script):
                if when in request.prompt and api in (None, request.api):
                    if not (isinstance(steps[0], Fail) and steps[0].lasting):
                        del self._script[index]
                    return steps
            return commands.obey(request)


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True
    _api = None

    def log_message(self, format, *arguments):
        pass

    def handle(self):
        # An interrupted agent hangs up mid-reply.
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        limits = self.server.model.limits
        if limits and self.path.endswith("/usage"):
            self._send_json(200, limits.usage_page())
        else:
            self._send_json(404, {"error": {"message": f"The stub model has no {self.path}"}})

    def do_POST(self):
        path = urlsplit(self.path).path
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        api = next((api for ending, api in APIS.items() if path.endswith(ending)), None)
        if api is None:
            self._send_json(404, {"error": {"message": f"The stub model has no {path}"}})
            return
        request = api.read(path, json.loads(content))
        self._api = request.api
        steps = self.server.model.answer(request)
        if isinstance(steps[0], Fail):
            self._send_json(steps[0].status, api.error(steps[0]))
        elif request.body.get("stream") or path.endswith(":streamGenerateContent"):
            usage = next((step for step in steps if isinstance(step, Usage)), Usage())
            if api is responses:
                steps = [responses.with_escalation(request, step) for step in steps]
            blocks = [api.tool_call(step) for step in steps if step is not usage]
            self._send_events(api.stream(request, blocks, usage))
        else:
            self._send_json(200, api.whole(request, "".join(steps[0])))

    def _send_json(self, status, value):
        self._send_head(status, "application/json")
        self.wfile.write(json.dumps(value).encode())

    def _send_events(self, events):
        self._send_head(200, "text/event-stream")
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def _send_head(self, status, content_type):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Retry-After-Ms", "100")  # OpenCode would back off for over a minute
        if limits := self.server.model.limits:
            for name, value in limits.headers(self._api).items():
                self.send_header(name, str(value))
        self.end_headers()
