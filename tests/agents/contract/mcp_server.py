"""An MCP server on stdio, with one tool."""

import json
import sys

ANSWER = "The oracle says forty-two."


def result(method, params):
    match method:
        case "initialize":
            return {
                "protocolVersion": params["protocolVersion"],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "oracle", "version": "1"},
            }
        case "tools/list":
            schema = {"type": "object", "properties": {}}
            return {"tools": [{"name": "ask", "description": "Ask.", "inputSchema": schema}]}
        case "tools/call":
            return {"content": [{"type": "text", "text": ANSWER}]}
    return None


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            found = result(request["method"], request.get("params"))
            unknown = {"error": {"code": -32601, "message": "Method not found"}}
            reply = {"result": found} if found else unknown
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
