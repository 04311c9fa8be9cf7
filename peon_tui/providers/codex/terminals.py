"""The commands that Codex has left running. It calls them background terminals."""

from collections.abc import Collection, Iterable
from contextlib import suppress

from peon_tui.providers.conversation import Frame
from peon_tui.providers.jsonrpc import JsonRpc, RpcError


async def running(rpc: JsonRpc, threads: Iterable[str]) -> dict[str, Frame]:
    """List the running commands' processes, by the id of the call that started each."""
    found = {}
    for thread in threads:
        # This runs as a turn ends, which an odd listing must not prevent.
        with suppress(RpcError, KeyError, TypeError):
            listing = await rpc.request("thread/backgroundTerminals/list", {"threadId": thread})
            for terminal in listing["data"]:
                found[terminal["itemId"]] = {"threadId": thread, "processId": terminal["processId"]}
    return found


async def end(rpc: JsonRpc, threads: Iterable[str], call_ids: Collection[str]) -> None:
    """End the commands of those calls. A server that an earlier turn started goes on."""
    for call_id, process in (await running(rpc, threads)).items():
        if call_id in call_ids:
            with suppress(RpcError):
                await rpc.request("thread/backgroundTerminals/terminate", process)
