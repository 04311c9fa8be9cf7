"""Codex's models, commands and skills, and the prompts that use them. Pure."""

from dataclasses import dataclass

from peon_tui.domain.agents import AgentProfile, Capabilities, Model, SlashCommand
from peon_tui.domain.basics import MODES, Mode
from peon_tui.domain.messages import Prompt
from peon_tui.providers.codex.failures import LOGIN_HINT
from peon_tui.providers.conversation import Frame

CAPABILITIES = Capabilities(
    modes=MODES,
    steering=True,
    images=True,
    questions=True,
    plans=True,
    todos=True,
    subagents=True,
    live_output=True,
    background=True,
    tokens=True,
    compaction=True,
    resume=True,
    fork=True,
)

COMMANDS = (
    SlashCommand(name="compact", description="Summarise the conversation to free up context"),
    SlashCommand(name="fast", description="Answer sooner, at a higher cost", hint="[on|off]"),
    SlashCommand(name="init", description="Write an AGENTS.md with instructions for Codex"),
    SlashCommand(
        name="review", description="Review the uncommitted changes", hint="[what to review]"
    ),
)

# Codex's /init is only a prompt, which its own app keeps to itself.
_INIT = (
    "Study this project and write an AGENTS.md at its root, or improve the one that is there. "
    "Keep it short: the layout, the commands to build and test, and the conventions to follow."
)


@dataclass(frozen=True)
class Catalogue:
    version: str
    account: Frame
    models: list[Frame]
    skills: dict[str, Frame]

    @property
    def logged_in(self) -> bool | None:
        if not self.account:
            return None
        return bool(self.account.get("account")) or not self.account.get("requiresOpenaiAuth")

    @property
    def default_model(self) -> str:
        return next((model["model"] for model in self.models if model.get("isDefault")), "")

    def profile(self, default_model: str, modes: tuple[Mode, ...]) -> AgentProfile:
        skills = (
            SlashCommand(
                name=name, description=skill.get("shortDescription") or skill["description"]
            )
            for name, skill in self.skills.items()
        )
        return AgentProfile(
            capabilities=CAPABILITIES.but(modes=modes),
            version=self.version,
            models=tuple(map(_model, self.models)),
            default_model=default_model,
            commands=(*COMMANDS, *skills),
            logged_in=self.logged_in,
            login_hint=LOGIN_HINT,
        )

    def inputs(self, prompt: Prompt) -> list[Frame]:
        text, extras = prompt.text, []
        name, argument = command_in(prompt)
        if name == "init":
            text = f"{_INIT} {argument}".strip()
        elif skill := self.skills.get(name):
            text = "$" + text.removeprefix("/")
            extras.append({"type": "skill", "name": skill["name"], "path": skill["path"]})
        if prompt.files:
            # As in Codex's own app, the model is given the path and reads the file itself.
            extras.append(text_input("\n".join(["Files mentioned:", *prompt.files])))
        images = [{"type": "localImage", "path": path} for path in prompt.images]
        return [*images, text_input(text), *extras]


def enabled_skills(listing: Frame) -> dict[str, Frame]:
    skills = (skill for folder in listing.get("data", ()) for skill in folder["skills"])
    return {skill["name"]: skill for skill in skills if skill["enabled"]}


def command_in(prompt: Prompt) -> tuple[str, str]:
    """The name and argument of the slash command that the prompt may be."""
    if not prompt.text.startswith("/"):
        return "", ""
    name, *argument = prompt.text.split(maxsplit=1)
    return name[1:], "".join(argument).strip()


def text_input(text: str) -> Frame:
    return {"type": "text", "text": text}


def _model(model: Frame) -> Model:
    efforts = model.get("supportedReasoningEfforts") or ()
    return Model(
        id=model["model"],
        name=model.get("displayName") or "",
        description=model.get("description") or "",
        efforts=tuple(effort["reasoningEffort"] for effort in efforts),
    )
