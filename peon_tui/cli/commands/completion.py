"""`peon completion`. The scripts only ask peon what can come next, so they never go stale."""

import asyncio
from argparse import Namespace
from collections.abc import Sequence

from peon_tui.cli.parser import COMMANDS, WINDOW, Argument
from peon_tui.config import Config
from peon_tui.wiring import installed_agent_names, latest_thread_ids

LATEST_THREADS = 30

SCRIPTS = {
    "bash": """\
_peon() {
    local word
    COMPREPLY=()
    while read -r word; do
        [[ $word == "$2"* ]] && COMPREPLY+=("$word")
    done < <(peon completion bash --after "${COMP_WORDS[@]:1:COMP_CWORD-1}" 2>/dev/null)
}
complete -o dirnames -F _peon peon""",
    "zsh": """\
_peon() {
    compadd -- ${(f)"$(peon completion zsh --after "${(@)words[2,CURRENT-1]}" 2>/dev/null)"} ||
        _files -/
}
compdef _peon peon""",
    "fish": """\
complete -c peon -a '(peon completion fish --after (commandline -opc)[2..] 2>/dev/null)'""",
}


def run(args: Namespace, config: Config) -> int:
    print(SCRIPTS[args.shell] if args.after is None else "\n".join(next_words(args.after, config)))
    return 0


def next_words(typed: Sequence[str], config: Config) -> list[str]:
    """List the words that can follow those that have been typed."""
    name = typed[0] if typed and typed[0] in COMMANDS else WINDOW
    arguments = COMMANDS[name].arguments
    for argument in arguments:
        is_flag = argument.name.startswith("--")
        if is_flag and [argument.name] == typed[-1:] and "action" not in argument.options:
            return _values(argument, config)
    words = [] if typed else [command for command in COMMANDS if command]
    for argument in arguments:
        if argument.name.startswith("--"):
            words += [argument.name] * (argument.name not in ("--after", *typed))
        elif len(typed) == 1 or argument.options.get("nargs") == "+":
            words += _values(argument, config)
    return words


def _values(argument: Argument, config: Config) -> list[str]:
    if argument.name in ("--agent", "--agents"):
        return installed_agent_names(config)
    if argument.name == "--host":
        return list(config.hosts)
    if argument.options["metavar"] == "ID":
        return asyncio.run(latest_thread_ids(config, LATEST_THREADS))
    return list(argument.options.get("choices", ()))
