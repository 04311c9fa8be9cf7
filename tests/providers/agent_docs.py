"""Rewrites the table in docs/agents.md: `python -m tests.providers.agent_docs`.

An ACP agent's capabilities come from its handshake, so those are read from the recordings.
"""

import asyncio
import json
import re
from pathlib import Path

from peon_tui.domain.agents import Capabilities
from peon_tui.wiring.agents import conversation_for
from tests.providers.acp.wire import recorded_profile

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs/agents.md"
AGENTS = {
    "claude": ("Claude Code", "@anthropic-ai/claude-code"),
    "codex": ("Codex", "@openai/codex"),
    "gemini": ("Gemini CLI", "@google/gemini-cli"),
    "opencode": ("OpenCode", "opencode-ai"),
}
LABELS = {
    "modes": "Modes",
    "steering": "Steer a running turn",
    "images": "Images in a prompt",
    "questions": "Questions",
    "plans": "Plans to accept or revise",
    "todos": "To-do list",
    "subagents": "Subagents, nested under their call",
    "live_output": "Live command output",
    "background": "Lists its background commands",
    "tokens": "Tokens and context",
    "cost": "Cost",
    "compaction": "`/compact`",
    "resume": "Resumes its own session",
    "fork": "Forks its own session",
}


async def capabilities(agent):
    if agent in ("claude", "codex"):
        return conversation_for(agent).capabilities
    return (await recorded_profile(agent)).capabilities


def cell(value):
    return ", ".join(value) if isinstance(value, tuple) else "yes" if value else "no"


async def current_page():
    versions = json.loads((ROOT / "tests/agents/package.json").read_text())["dependencies"]
    columns = [dict(await capabilities(agent)) for agent in AGENTS]
    rows = [
        ["", *(title for title, _ in AGENTS.values())],
        ["---"] * (1 + len(AGENTS)),
        ["Version tested", *(versions[package] for _, package in AGENTS.values())],
        *([LABELS[name], *(cell(c[name]) for c in columns)] for name in Capabilities.model_fields),
    ]
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    return re.sub(r"(?<=`make docs`\. -->\n\n)(\|.*\n)*", table, PAGE.read_text(), count=1)


if __name__ == "__main__":
    PAGE.write_text(asyncio.run(current_page()))
