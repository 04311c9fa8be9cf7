"""peon's modes in Codex's terms, and the settings sent with each turn.

Codex fixes a turn's policy when the turn starts. `ask` and `edits` share one, and peon gives the
answers that the mode of the moment implies. Leaving `auto` or `full` begins Codex's turn anew.
"""

import json
from dataclasses import dataclass

from peon_tui.domain.basics import Mode
from peon_tui.providers.codex.sandbox import CodexSandbox
from peon_tui.providers.conversation import Frame

# Some accounts default to a model that reviews approvals in the user's place.
ASK_PEON = {"approvalsReviewer": "user"}


def overrides(cwd: str) -> list[str]:
    """Flags that hold for this process alone."""
    # peon starts agents only in folders that the user trusts, so the project's own settings,
    # hooks and MCP servers apply. A JSON string is a TOML string, if left unescaped.
    trust = f'projects={{{json.dumps(cwd, ensure_ascii=False)}={{trust_level="trusted"}}}}'
    return ["-c", trust, "-c", "tools.update_plan.enabled=true"]


@dataclass(frozen=True)
class CodexSettings:
    default_model: str
    sandbox: CodexSandbox

    def for_turn(self, mode: Mode, model: str, effort: str) -> Frame:
        planning, user = mode == "plan", self.sandbox.user
        usual_effort = user.get("model_reasoning_effort")
        if planning:
            usual_effort = user.get("plan_mode_reasoning_effort") or usual_effort
        return {
            "approvalPolicy": self.sandbox.approval_policy(mode),
            **({"approvalsReviewer": "auto_review"} if mode == "auto" else ASK_PEON),
            **self.sandbox.for_turn(mode),
            "summary": user.get("model_reasoning_summary") or "auto",
            "collaborationMode": {
                "mode": "plan" if planning else "default",
                "settings": {
                    "model": model or self.default_model,
                    "reasoning_effort": effort or usual_effort,
                },
            },
        }
