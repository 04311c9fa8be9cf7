"""An MCP server with one tool, `order`, which asks the user to fill in a form and returns it."""

import json
import sys

FORM = {
    "type": "object",
    "properties": {"count": {"type": "integer"}, "size": {"type": "string", "enum": ["S", "L"]}},
}


def send(**frame):
    print(json.dumps({"jsonrpc": "2.0", **frame}), flush=True)


def result_of(request):
    match request["method"]:
        case "initialize":
            return {
                "protocolVersion": request["params"]["protocolVersion"],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "shop", "version": "1"},
            }
        case "tools/list":
            return {"tools": [{"name": "order", "inputSchema": {"type": "object"}}]}
        case "tools/call":
            form = {"message": "What will it be?", "requestedSchema": FORM}
            send(id="form", method="elicitation/create", params=form)
            filled = json.loads(sys.stdin.readline())["result"]
            return {"content": [{"type": "text", "text": json.dumps(filled)}]}
    return {}


if __name__ == "__main__":
    for line in sys.stdin:
        if "id" in (request := json.loads(line)):
            send(id=request["id"], result=result_of(request))
