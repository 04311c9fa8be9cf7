"""Every command and flag. It imports almost nothing, so that `peon --help` is instant."""

import argparse
from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

from peon_tui import __version__
from peon_tui.cli.exits import ExitCode, report_error
from peon_tui.domain.basics import MODES
from peon_tui.domain.safe_text import storable

WINDOW = ""
"""The name of the command that is run when none is named."""


class Argument(NamedTuple):
    """A flag or a positional argument, with its options for argparse."""

    name: str
    options: dict[str, Any]


class CliCommand(NamedTuple):
    """A row of the table of commands."""

    summary: str
    arguments: Sequence[Argument] = ()
    module: str = ""
    """Where its `run(args, config)` is, if not in the module of its own name."""
    outlives_terminal: bool = False


def _value(name: str, metavar: str | None, help: str, **options: Any) -> Argument:
    return Argument(name, {"metavar": metavar, "help": help, "type": storable, **options})


def _flag(name: str, help: str, **options: Any) -> Argument:
    return Argument(name, {"action": "store_true", "help": help, **options})


def _seconds(text: str) -> float:
    try:
        if 0 <= float(text) < float("inf"):
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds")


def _dollars(text: str) -> float:
    try:
        if 0 < float(text) < float("inf"):
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not an amount above 0, such as 2.50")


def _name(text: str) -> str:
    if not text or storable(text) != text:
        raise argparse.ArgumentTypeError(f"{text!a} is not a name")
    return text


def _number(text: str) -> int:
    if not (text.isdecimal() and len(text) < 10 and int(text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 1 up")
    return int(text)


def _assignment(text: str) -> tuple[str, str]:
    name, _, value = storable(text).partition("=")
    if not (name and value):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name, value


_ID = _value("id", "ID", "a thread's id, or any unique prefix of it")
_PATH = _value(
    "path", "PATH", "the project's folder (default: this one)", nargs="?", default=".", type=str
)
_JSON = _flag("--json", "print JSON")
_TIMEOUT = _value("--timeout", "SECONDS", "give up after this long", type=_seconds)
_THREAD = _value("--thread", "ID", "continue this thread")
_REQUEST = _value("--request", "R", "the request's id or a prefix of it, if several are waiting")
_YES = _flag("--yes", "go ahead without asking; safety checks still apply")
_PROMPT = _value("prompt", "PROMPT", "what to do, or - to read it from standard input")
_MODE = _value("--mode", None, "what the agent may do without asking", choices=MODES)
_SETUP = (
    _value("--agent", "A", "claude, codex, gemini, opencode or one from config.toml"),
    _value("--model", "M", "a model that the agent offers"),
    _MODE,
    _flag("--worktree", "work in a new git worktree"),
    _value("--base", "REF", "start the worktree from this; origin/NAME is fetched", type=_name),
    _value("--branch", "NAME", "name the worktree's branch", type=_name),
    _value("--pr", "NUMBER", "start the worktree from this pull request", type=_number),
)
_ROUNDS = _value("--rounds", "N", "stop after this many rounds (default: 5)", type=_number)
_LOOP = (
    _flag("--until-pass", "run the check after each turn, and send back its failure"),
    _ROUNDS,
    _value("--reviewer", "AGENT", "another agent, which must then approve the diff", type=_name),
    _value("--max-cost", "USD", "start no more work once this is spent", type=_dollars),
    _value("--max-tokens", "N", "start no more work once these are spent", type=_number),
    _value("--max-time", "SECONDS", "stop after this long (default: a day)", type=_seconds),
)

COMMANDS = {
    WINDOW: CliCommand(
        "Run coding agents in many threads, in one terminal.",
        [
            _PATH,
            *_SETUP,
            _flag("--continue", "open this folder's latest thread", dest="resume"),
            _THREAD,
        ],
        module="window",
        outlives_terminal=True,
    ),
    "demo": CliCommand(
        "try peon with a scripted agent, in a scratch project", outlives_terminal=True
    ),
    "run": CliCommand(
        "run one turn, and print the reply",
        [
            *_SETUP,
            _THREAD,
            _value(
                "--option",
                "NAME=VALUE",
                "set one of the agent's own options; `peon doctor` lists them",
                action="append",
                type=_assignment,
            ),
            _value("--title", "T", "name the thread"),
            _value("--project", "PATH", "work there, and not in this folder", type=str),
            _flag("--json", "print one event a line"),
            _flag("--detach", "print the thread's id, and work on in the background"),
            *_LOOP,
            _value("--check", "COMMAND", "what must pass (default: check in .peon.toml)"),
            _value(
                "--land", None, "then merge it, or open a pull request", choices=["merge", "pr"]
            ),
            _TIMEOUT,
            _PROMPT,
        ],
        outlives_terminal=True,
    ),
    "status": CliCommand(
        "show what needs you, what can land and what is running",
        [_JSON, _flag("--sizes", "with --json, also measure the leftover worktrees")],
    ),
    "threads": CliCommand(
        "list the threads, newest first", [_JSON, _flag("--archived", "list the archived ones")]
    ),
    "export": CliCommand(
        "print a thread",
        [
            _ID,
            _value("--format", None, "default: md", choices=["md", "json", "events"], default="md"),
        ],
    ),
    "search": CliCommand(
        "find text in every thread",
        [
            _value("text", "TEXT", "what to find, taken literally"),
            _flag("--words", 'find all of its words and "phrases", in any order'),
            _JSON,
        ],
    ),
    "wait": CliCommand(
        "wait until a thread finishes or needs you", [_ID, _TIMEOUT], outlives_terminal=True
    ),
    "approve": CliCommand("allow a waiting request", [_ID, _REQUEST], module="answer"),
    "deny": CliCommand(
        "refuse a waiting request",
        [_ID, _REQUEST, _value("--message", "TEXT", "what to do instead", default="")],
        module="answer",
    ),
    "allow": CliCommand(
        "let this project's agents run something without asking",
        [
            _value(
                "pattern",
                "PATTERN",
                "such as 'pytest *', mcp:SERVER.TOOL or domain:NAME",
                nargs="?",
            ),
            _value("--revoke", "PATTERN", "remove this rule"),
            _flag("--list", "print the rules, one a line"),
        ],
    ),
    "stop": CliCommand("interrupt a thread's turn, and end its loop", [_ID]),
    "tasks": CliCommand(
        "list a thread's servers, commands and subagents",
        [_ID, _value("--stop", "TASK", "first stop the task with this id"), _JSON],
    ),
    "path": CliCommand("print a thread's folder", [_ID]),
    "exec": CliCommand(
        "run a command, or the project's server, in a thread's folder and with its ports",
        [_ID, _value("line", "COMMAND", "default: run in .peon.toml", nargs="?")],
    ),
    "mcp": CliCommand("show the state of the MCP servers of a thread's agent", [_ID, _JSON]),
    "usage": CliCommand("show tokens, cost, and each plan's limits and resets", [_JSON]),
    "plan": CliCommand("print the plan that a thread's agent has proposed", [_ID]),
    "carry-out": CliCommand(
        "have a thread's plan carried out, in the background",
        [
            _ID,
            _value("--plan", "TEXT", "an edited plan, or - to read it from standard input"),
            _value("--agent", "A", "default: the thread's own"),
            _MODE,
            _flag("--worktree", "in a new git worktree"),
        ],
        module="carry_out",
        outlives_terminal=True,
    ),
    "rename": CliCommand("give a thread a title", [_ID, _value("title", "TITLE", "its new title")]),
    "archive": CliCommand("put a thread away; its worktree stays", [_ID]),
    "unarchive": CliCommand("bring back an archived thread", [_ID], module="archive"),
    "rewind": CliCommand(
        "take a thread and its files back to before a prompt",
        [
            _ID,
            _value("--turn", "N", "the first turn to drop", type=_number, required=True),
            _value("--only", None, "leave the other as it is", choices=["conversation", "files"]),
            _flag("--all", "also the files that changed meanwhile without an edit naming them"),
            _YES,
        ],
    ),
    "fork": CliCommand(
        "copy a thread into a new one, and print its id",
        [
            _ID,
            _value("--turn", "N", "the last turn to copy (default: the latest)", type=_number),
            _value("--agent", "A", "default: the thread's own"),
            _flag("--worktree", "in a new worktree, with the files as that turn left them"),
        ],
    ),
    "delete": CliCommand(
        "remove a thread from the disk",
        [_ID, _flag("--discard", "even if its worktree has unmerged work, which is lost")],
    ),
    "diff": CliCommand(
        "print a thread's changes as a patch; in a worktree, what would land",
        [
            _ID,
            _value("--turn", "N", "only this turn's", type=int),
            _flag("--turns", "what its turns did, whatever has happened to the branch"),
        ],
    ),
    "commit": CliCommand(
        "commit a thread's worktree, or in your checkout only its own changes",
        [
            _ID,
            _value("--message", "TEXT", "the commit message (default: the thread's title)"),
            _flag("--describe", "have the agent write the message"),
            _value("--branch", "NAME", "first move the changes to a new worktree", type=_name),
            _flag("--all", "also the files that changed meanwhile without an edit naming them"),
            _YES,
        ],
    ),
    "update": CliCommand(
        "bring a thread's worktree up to date with its base",
        [_ID, _value("--message", "TEXT", "for uncommitted work (default: the title)"), _YES],
    ),
    "undo": CliCommand(
        "reverse a turn's changes to files",
        [
            _ID,
            _value("--turn", "N", "default: the last that changed files", type=int),
            _flag("--all", "also the files that changed meanwhile without an edit naming them"),
            _YES,
        ],
    ),
    "redo": CliCommand("reverse the last undo", [_ID, _YES], module="undo"),
    "check": CliCommand(
        "run the project's check on a thread's files",
        [_ID, _value("--check", "COMMAND", "default: check in .peon.toml")],
    ),
    "fix": CliCommand(
        "send a thread's conflicts or failed check to its agent", [_ID], outlives_terminal=True
    ),
    "merge": CliCommand(
        "commit threads' worktrees, check them, and merge them into their base branch",
        [
            _value("ids", "ID", "a thread's id, or a prefix; several land in order", nargs="+"),
            _flag("--no-check", "merge without running the project's check"),
            _value("--message", "TEXT", "the commit message (default: the thread's title)"),
            _flag(
                "--discard", "then remove the worktree even if it holds work that stays unmerged"
            ),
            _YES,
        ],
    ),
    "pr": CliCommand(
        "push a thread's worktree, and open or update its pull request",
        [
            _ID,
            _flag("--draft", "open it as a draft"),
            _value("--message", "TEXT", "its title and description, or a later commit's message"),
            _flag("--describe", "have the agent write that text"),
            _flag("--replace", "replace pushed commits that the worktree has since rewritten"),
            _flag("--status", "push nothing, and print its checks, reviews and state"),
            _flag("--json", "print the status as JSON"),
            _flag("--fix", "push nothing, and send the agent the failed jobs and new comments"),
            _flag("--follow", "then mend failing CI and writers' comments, and push, unasked"),
            _ROUNDS,
            _YES,
        ],
        outlives_terminal=True,
    ),
    "race": CliCommand(
        "give one prompt to several agents, each in a worktree, and check their work",
        [
            _value("--agents", "A,B[:MODEL],...", "who races", required=True),
            _value("--mode", None, "default: edits", choices=MODES, default="edits"),
            _value("--check", "COMMAND", "judges each racer (default: check in .peon.toml)"),
            *_LOOP,
            _JSON,
            _PROMPT,
        ],
    ),
    "keep": CliCommand(
        "bring a racer's changes into your files, and clear its race away", [_ID, _YES]
    ),
    "import": CliCommand(
        "bring in your conversations from the agents' own apps",
        [
            _value("--agent", "A", "only this agent's"),
            _flag("--json", "print one line for each conversation"),
        ],
        module="import_history",
    ),
    "login": CliCommand(
        "log in to an agent",
        [
            _value("agent", "AGENT", "default: the default agent", nargs="?"),
            _value("--method", "ID", "which of the agent's ways to use"),
            _flag("--list", "only list those ways"),
        ],
    ),
    "trust": CliCommand("let agents start in a project", [_PATH]),
    "completion": CliCommand(
        "print the script that completes peon's words in a shell",
        [
            _value("shell", None, "your shell", choices=["bash", "zsh", "fish"]),
            _value("--after", "WORD", argparse.SUPPRESS, nargs=argparse.REMAINDER),
        ],
    ),
    "serve": CliCommand("speak peon's API on standard input and output", outlives_terminal=True),
    "doctor": CliCommand("check the agents, git, the store and the terminal"),
}

_HOST = _value("--host", "NAME", "do it on this machine from config.toml", type=_name)
COMMANDS |= {
    name: command._replace(arguments=[*command.arguments, _HOST])
    for name, command in COMMANDS.items()
    if name not in ("completion", "demo", "serve")
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(report_error(f"{message}. See `{self.prog} --help`.", ExitCode.USAGE))


def parse(argv: Sequence[str]) -> argparse.Namespace:
    """Parse the command line, with a parser for the one command that it names."""
    name = argv[0] if argv and argv[0] in COMMANDS else WINDOW
    command = COMMANDS[name]
    parser = _Parser(
        prog=f"peon {name}".strip(),
        description=command.summary,
        epilog=None if name else _list_of_commands(),
        # Adding an argument makes a formatter, which would load `shutil` to measure the terminal.
        formatter_class=lambda prog: argparse.HelpFormatter(prog, width=80),
        allow_abbrev=False,
    )
    for argument in command.arguments:
        parser.add_argument(argument.name, **argument.options)
    if name == WINDOW:
        parser.add_argument("--version", action="version", version=f"peon {__version__}")
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.set_defaults(command=name)
    args, extra = parser.parse_known_args(argv[1:] if name else argv)
    if extra:
        unquoted = _PROMPT in command.arguments and not extra[0].startswith("-")
        advice = ". Put the prompt in quotes" if unquoted else ""
        parser.error(f"unrecognized arguments: {' '.join(extra)}{advice}")
    return args


def _list_of_commands() -> str:
    rows = (f"  {name:12}{command.summary}" for name, command in COMMANDS.items() if name)
    return "commands (each has its own --help):\n" + "\n".join(rows)
