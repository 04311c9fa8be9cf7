"""What the stub model does without a script: it obeys the last command in the prompt.

A command is a line of its own, and " && then " chains several:

    say TEXT          think            slow            hang           fail STATUS
    run COMMAND       read PATH        write PATH TEXT                edit PATH OLD NEW
    call TOOL JSON
"""

import json

from tests.agents.stub.steps import Call, Edit, Fail, Gate, Read, Run, Say, Think, Write


def obey(request):
    """The next reply. Each tool result since the prompt stands for one reply already given."""
    for line in reversed(request.prompt.splitlines()):
        replies = [reply for command in line.split(" && then ") for reply in _replies(command)]
        if replies:
            done = len(request.results)
            return replies[done] if done < len(replies) else [Say("Done.")]
    return [Say("Hello from the stub model.")]


def _replies(command):
    verb, _, rest = command.strip().partition(" ")
    match verb, rest.split():
        case "say", [_, *_]:
            return [[Say(rest.replace(r"\n", "\n"))]]
        case "think", []:
            return [[Think("Let me weigh this up. " * 5, delay=0.05), Say("I have thought.")]]
        case "slow", []:
            return [[Say(*(f"word{number} " for number in range(300)), delay=0.1)]]
        case "hang", []:
            return [[Say("Waiting for ever. ", Gate())]]
        case "fail", [status] if status.isdigit():
            return [[Fail(int(status))]]
        case "run", [_, *_]:
            return [[Say("I will run it."), Run(rest)]]
        case "read", [path]:
            return [[Read(path)]]
        case "write", [path, *words]:
            return [[Write(path, " ".join(words) + "\n")]]
        case "edit", [path, old, new]:
            return [[Read(path)], [Edit(path, old, new)]]
        case "call", [name, _, *_]:
            return [[Call(name, json.loads(rest.removeprefix(name)))]]
    return []
