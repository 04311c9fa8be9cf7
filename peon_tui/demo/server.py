"""The agent's side of ACP, as much as a script needs. It uses only the standard library."""

import itertools
import json
import sys
import threading
import uuid
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from typing import Any

Json = dict[str, Any]

OPTIONS = [
    {"optionId": "allow", "name": "Allow", "kind": "allow_once"},
    {"optionId": "reject", "name": "Reject", "kind": "reject_once"},
]


class Cancelled(Exception):
    """Unwinds a script when the client cancels its turn."""


class RequestRefused(Exception):
    """Answers the request in hand with an error."""

    def __init__(self, code: int, message: str) -> None:
        self.error = {"code": code, "message": message}


class DemoServer:
    """Serves stdin and stdout. `play` runs each turn, on a thread, and returns its stop reason."""

    def __init__(
        self, methods: Mapping[str, Callable[[Json], Json]], play: Callable[["DemoTurn"], str]
    ) -> None:
        self._methods, self._play = methods, play
        self._ids = itertools.count(1)
        self._waiting: dict[int, Future[Json]] = {}
        self._cancelled = threading.Event()
        self._writing = threading.Lock()

    def serve(self) -> None:
        for line in sys.stdin:
            self.receive(json.loads(line))

    def receive(self, frame: Json) -> None:
        match frame:
            case {"method": "session/cancel"}:
                self._cancelled.set()
            case {"method": "session/prompt", "params": params}:
                self._cancelled = threading.Event()
                turn = DemoTurn(self, params, self._cancelled)
                reply = (frame["id"], lambda: self._run(turn))
                threading.Thread(target=self._reply, args=reply, daemon=True).start()
            case {"method": method, "id": request_id, "params": params}:
                self._reply(request_id, lambda: self._methods.get(method, _unknown)(params))
            case {"id": request_id}:
                self._waiting.pop(request_id).set_result(frame)

    def update(self, session_id: str, kind: str, /, **fields: Any) -> None:
        update = {"sessionUpdate": kind, **fields}
        self.send(method="session/update", params={"sessionId": session_id, "update": update})

    def request(self, method: str, **params: Any) -> Future[Json]:
        request_id = next(self._ids)
        self._waiting[request_id] = reply = Future[Json]()
        self.send(id=request_id, method=method, params=params)
        return reply

    def send(self, **fields: Any) -> None:
        with self._writing:
            sys.stdout.write(json.dumps({"jsonrpc": "2.0", **fields}) + "\n")
            sys.stdout.flush()

    def _run(self, turn: "DemoTurn") -> Json:
        try:
            return {"stopReason": self._play(turn)}
        except Cancelled:
            return {"stopReason": "cancelled"}

    def _reply(self, request_id: int, work: Callable[[], Json]) -> None:
        try:
            self.send(id=request_id, result=work())
        except RequestRefused as refusal:
            self.send(id=request_id, error=refusal.error)
        except Exception as error:
            self.send(id=request_id, error={"code": -32603, "message": repr(error)})


class DemoTurn:
    def __init__(self, server: DemoServer, params: Json, cancelled: threading.Event) -> None:
        self.server, self._cancelled = server, cancelled
        self.session_id: str = params["sessionId"]
        self.blocks: list[Json] = params["prompt"]
        self.text = "\n".join(block["text"] for block in self.blocks if block["type"] == "text")

    def pause(self, seconds: float | None = 0) -> None:
        """Raises `Cancelled` as soon as the turn is."""
        if self._cancelled.wait(seconds):
            raise Cancelled

    def update(self, kind: str, /, **fields: Any) -> None:
        self.server.update(self.session_id, kind, **fields)

    def say(self, text: str) -> None:
        self.update("agent_message_chunk", content={"type": "text", "text": text})

    def think(self, text: str) -> None:
        self.update("agent_thought_chunk", content={"type": "text", "text": text})

    def plan(self, steps: list[str], done: int) -> None:
        """The step after those that are done is the active one."""
        states = ["completed"] * done + ["in_progress"] + ["pending"] * len(steps)
        entries = [
            {"content": step, "status": state, "priority": "medium"}
            for step, state in zip(steps, states, strict=False)
        ]
        self.update("plan", entries=entries)

    def call(self, kind: str, title: str, **fields: Any) -> "DemoCall":
        if kind == "execute":
            fields.setdefault("rawInput", {"command": title})
        return DemoCall(self, {"kind": kind, "title": title, "status": "pending", **fields})

    def call_to_edit(self, path: str, old: str | None, new: str) -> "DemoCall":
        diff = {"type": "diff", "path": path, "oldText": old, "newText": new}
        return self.call("edit", path, content=[diff], locations=[{"path": path}])


class DemoCall:
    """A tool call, announced as it is made."""

    def __init__(self, turn: DemoTurn, fields: Json) -> None:
        self._turn, self._id = turn, uuid.uuid4().hex
        turn.update("tool_call", toolCallId=self._id, **fields)

    def ask(self) -> Callable[[], bool]:
        """Ask permission. The function returned waits for the answer; a denial ends the call."""
        turn = self._turn
        reply = turn.server.request(
            "session/request_permission",
            sessionId=turn.session_id,
            toolCall={"toolCallId": self._id},
            options=OPTIONS,
        )

        def allowed() -> bool:
            option = reply.result()["result"]["outcome"].get("optionId")
            turn.pause()
            if option != "allow":
                self.report("failed", "Denied.")
            return bool(option == "allow")

        return allowed

    def report(self, status: str, output: str = "", **fields: Any) -> None:
        """`output` is all of it so far."""
        if output:
            fields["content"] = [{"type": "content", "content": {"type": "text", "text": output}}]
        self._turn.update("tool_call_update", toolCallId=self._id, status=status, **fields)


def _unknown(params: Json) -> Json:
    raise RequestRefused(-32601, "Method not found")
