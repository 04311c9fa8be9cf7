"""A pytest plugin that lists the frames and fields that agents sent and peon never read.

`make test-agents-latest` loads it, to show what a new release offers. Each frame is handed to peon
as a dict that notes which of its keys are looked up. A field counts as used if any test read it.
"""

from dataclasses import replace

import pytest

from peon_tui.providers.agent_process import AgentProcess

SEEN, READ = set(), set()
"""Each holds an agent, a kind of frame, and the path of a field."""

# What names a frame or routes it. To have read only these is not to have used it.
ENVELOPE = {"type", "subtype", "method", "jsonrpc", "id", "request_id", "parent_tool_use_id"}
ENVELOPE |= {"params", "threadId", "sessionId", "update", "sessionUpdate", "event", "request"}
MOST_FIELDS = 30


class Watched(dict):
    def __init__(self, fields, agent, kind, path=""):
        self._name = lambda key: (agent, kind, f"{path}{key}")
        SEEN.update(self._name(key) for key, value in fields.items() if value is not None)
        super().__init__(
            (key, watch(value, agent, kind, f"{path}{key}.")) for key, value in fields.items()
        )

    def __getitem__(self, key):
        READ.add(self._name(key))
        return super().__getitem__(key)

    def get(self, key, default=None):
        """A `match` statement looks keys up with this too."""
        READ.add(self._name(key))
        return super().get(key, default)

    def __iter__(self):
        READ.update(map(self._name, self.keys()))
        return super().__iter__()

    def items(self):
        return {key: self[key] for key in self}.items()

    def values(self):
        return [self[key] for key in self]


def watch(value, agent, kind, path=""):
    if isinstance(value, dict):
        return Watched(value, agent, kind, path)
    if isinstance(value, list):
        return [watch(each, agent, kind, path) for each in value]
    return value


def kind_of(frame, asked):
    """Name a frame. `asked` has the name of each request of peon's, by its id."""
    match frame:
        case {"method": method, "params": {"update": {"sessionUpdate": kind}}}:
            return f"{method} {kind}"
        case {"method": method, "params": {"item": {"type": kind}}}:
            return f"{method} {kind}"
        case {"method": method}:
            return method
        case {"type": "control_response", "response": {"request_id": request_id}}:
            return f"reply to {asked.get(request_id)}"
        case {"type": outer, "subtype": kind} | {"type": outer, "event": {"type": kind}}:
            return f"{outer} {kind}"
        case {"type": outer, "request": {"subtype": kind}}:
            return f"{outer} {kind}"
        case {"type": kind}:
            return kind
    return f"reply to {asked.get(frame.get('id'))}"


def report(seen, read):
    """Give a line for each kind of frame. The fields inside an unread one are left out."""
    for agent, kind in sorted({name[:2] for name in seen}):
        paths = {path for *frame, path in seen if frame == [agent, kind]}
        used = {path for path in paths if (agent, kind, path) in read}
        unread = sorted(p for p in paths - used if p.rpartition(".")[0] in {"", *used})
        unread = [path for path in unread if path.rpartition(".")[2] not in ENVELOPE]
        if unread and all(path.rpartition(".")[2] in ENVELOPE for path in used):
            yield f"{agent}: {kind}: the whole frame"
        elif unread:
            more = f" and {len(unread) - MOST_FIELDS} more" * (len(unread) > MOST_FIELDS)
            yield f"{agent}: {kind}: {', '.join(unread[:MOST_FIELDS])}{more}"


@pytest.fixture(autouse=True)
def _watch_frames(monkeypatch):
    create = AgentProcess.__init__

    def create_watched(process, agent, protocol, *rest, **options):
        asked = {}

        class Watching(protocol):
            def __init__(self, link, config):
                def send(frame):
                    match frame:
                        case {"id": key, "method": name}:
                            asked[key] = name
                        case {"request_id": key, "request": {"subtype": name}}:
                            asked[key] = name
                    link.send(frame)

                super().__init__(replace(link, send=send), config)

            def receive(self, frame):
                super().receive(watch(frame, agent.name, kind_of(frame, asked)))

        create(process, agent, Watching, *rest, **options)

    monkeypatch.setattr(AgentProcess, "__init__", create_watched)


def pytest_sessionfinish(session):
    if hasattr(session.config, "workeroutput"):
        session.config.workeroutput["frames"] = (list(SEEN), list(READ))


def pytest_testnodedown(node):
    seen, read = getattr(node, "workeroutput", {}).get("frames", ((), ()))
    SEEN.update(seen)
    READ.update(read)


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section("Frames and fields that peon saw and did not use")
    for line in report(SEEN, READ):
        terminalreporter.line(line)
