import asyncio

import pytest

from peon_tui.providers.jsonrpc import JsonRpc, RpcError


class Peer:
    def __init__(self, **options):
        self.sent, self.heard = [], []
        self.rpc = JsonRpc(self.sent.append, self.notified, self.requested, **options)

    def notified(self, method, params):
        self.heard.append(method)

    def requested(self, id, method, params):
        self.heard.append(params["name"])
        return method == "known"

    async def request(self, then=None):
        task = asyncio.create_task(self.rpc.request("ask", {}, then))
        await asyncio.sleep(0)
        return task


async def test_a_reply_is_handled_in_its_place_among_notifications():
    peer = Peer()
    task = await peer.request(then=peer.heard.append)
    for frame in [{"method": "before"}, {"id": 1, "result": {"a": 1}}, {"method": "after"}]:
        peer.rpc.receive(frame)
    assert peer.heard == ["before", {"a": 1}, "after"]
    assert await task == {"a": 1}


async def test_the_agents_request_may_share_an_id_with_ours_and_be_answered_later():
    peer = Peer(versioned=False)
    task = await peer.request()
    peer.rpc.receive({"id": 1, "method": "known", "params": {"name": "theirs"}})
    peer.rpc.receive({"id": 1, "result": None})
    assert await task == {}
    peer.rpc.respond(1, {"ok": True})
    assert peer.sent == [
        {"id": 1, "method": "ask", "params": {}},
        {"id": 1, "result": {"ok": True}},
    ]


async def test_an_error_is_raised_with_its_code_and_data():
    peer = Peer()
    task = await peer.request()
    peer.rpc.receive({"id": 1, "error": {"code": 7, "message": "No", "data": [1]}})
    with pytest.raises(RpcError, match="No") as raised:
        await task
    assert (raised.value.code, raised.value.data) == (7, [1])


async def test_replies_that_nobody_waits_for_are_skipped():
    peer = Peer()
    (await peer.request(then=peer.heard.append)).cancel()
    for id in (1, 1, 2, None):
        peer.rpc.receive({"id": id, "result": {}})
    assert peer.heard == []


def test_unknown_and_malformed_requests_get_an_error():
    peer = Peer()
    peer.rpc.receive({"id": 0, "method": "unknown", "params": {"name": "x"}})
    with pytest.raises(KeyError):
        peer.rpc.receive({"id": "b", "method": "known"})
    assert [(f["id"], f["error"]["code"]) for f in peer.sent] == [(0, -32601), ("b", -32602)]
