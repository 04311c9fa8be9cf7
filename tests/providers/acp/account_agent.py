"""An ACP agent with logins, options and past sessions, all given by the JSON file that it names.

`keeps` says whether a login outlasts its process. Every request is logged beside that file.
"""

import json
import os
import sys
from pathlib import Path

FILE = Path(sys.argv[1])
ACCOUNT = json.loads(FILE.read_text())
TOKEN = FILE.with_suffix(".token")
TONES = [{"value": tone, "name": tone.title()} for tone in ("plain", "terse")]
state = {"logged_in": TOKEN.exists() or not ACCOUNT.get("methods"), "tone": "plain"}


def send(**frame):
    print(json.dumps({"jsonrpc": "2.0", **frame}), flush=True)


def update(session, fields):
    send(method="session/update", params={"sessionId": session, "update": fields})


def options():
    tone = {"id": "tone", "name": "Tone", "currentValue": state["tone"], "options": TONES}
    return {"configOptions": [tone]}


def answer(method, params):
    sessions = ACCOUNT.get("sessions", {})
    match method:
        case "initialize":
            listing = {"list": {}} if "sessions" in ACCOUNT else {}
            return {
                "protocolVersion": 1,
                "authMethods": ACCOUNT.get("methods", []),
                "agentCapabilities": {"loadSession": True, "sessionCapabilities": listing},
            }
        case "authenticate":
            print("Open https://example.com/device and type ABCD", file=sys.stderr, flush=True)
            if params["methodId"] == "never":
                sys.stdin.read()
            if params["methodId"] == "refused":
                return {"code": -32603, "message": "The browser was closed"}
            state["logged_in"] = params["methodId"] != "hollow"
            if ACCOUNT.get("keeps"):
                TOKEN.touch()
            return {}
        case _ if not state["logged_in"]:
            return {"code": -32000, "message": "Authentication required"}
        case "session/new":
            return {"sessionId": f"new-{os.getpid()}", **options()}
        case "session/set_config_option":
            state[params["configId"]] = params["value"]
            return options()
        case "session/list":
            start = int(params.get("cursor", 0))
            page = [{"sessionId": key, **each} for key, each in sessions.items()][start : start + 1]
            return {"sessions": page, "nextCursor": str(start + 1) if page else None}
        case "session/load":
            if (replay := sessions.get(params["sessionId"], {}).get("replay", [])) is None:
                return {"code": -32603, "message": "Its file is torn"}
            for fields in replay:
                update(params["sessionId"], fields)
            return options()
        case "session/prompt":
            content = {"type": "text", "text": f"A {state['tone']} reply."}
            update(
                params["sessionId"], {"sessionUpdate": "agent_message_chunk", "content": content}
            )
            return {"stopReason": "end_turn"}
    return {"code": -32601, "message": "Method not found"}


if "--login" in sys.argv:
    if os.environ.get("PASSWORD") != "right":
        sys.exit(3)
    TOKEN.touch()
    sys.exit()
for line in sys.stdin:
    request = json.loads(line)
    with FILE.with_suffix(".log").open("a") as log:
        print(request["method"], file=log)
    reply = answer(request["method"], request["params"])
    send(id=request.get("id"), **{"error" if "code" in reply else "result": reply})
