"""A session's mode, model and effort: what the agent offers, and the request that sets each.

Agents offer them as `configOptions`, or in the older `modes` and `models`.
"""

from dataclasses import dataclass, replace
from typing import Literal, get_args

from peon_tui.domain.agents import Model
from peon_tui.domain.basics import Mode
from peon_tui.providers.conversation import Frame

Category = Literal["mode", "model", "thought_level"]

PLAN = "plan"
_ASKING_MODES = ("default", "approve")


@dataclass(frozen=True)
class _Selector:
    current: str
    choices: dict[str, Frame]
    option_id: str | None = None
    """The id among `configOptions`, or None for the older forms."""


class AcpSettings:
    def __init__(self) -> None:
        self._selectors: dict[Category, _Selector] = {}
        self._initial: dict[Category, str] = {}
        self._efforts: dict[str, tuple[str, ...]] = {}
        """The efforts seen for each model. An agent lists only those of its current one."""

    def read(self, state: Frame) -> None:
        """Record a session's opening state, or any later frame that has `configOptions`."""
        if "configOptions" in state:
            self._selectors.pop("thought_level", None)
        match state.get("modes"):
            case {"currentModeId": str(current), "availableModes": list(modes)}:
                self._selectors["mode"] = _Selector(current, _by("id", modes))
        match state.get("models"):
            case {"currentModelId": str(current), "availableModels": list(models)}:
                self._selectors["model"] = _Selector(current, _by("modelId", models))
        options = state.get("configOptions")
        # Of two options in one category, the first has priority.
        for option in reversed(options if isinstance(options, list) else []):
            match option:
                case {
                    "id": str(option_id),
                    "category": category,
                    "currentValue": str(current),
                    "options": list(choices),
                } if category in get_args(Category):
                    self._selectors[category] = _Selector(current, _by("value", choices), option_id)
        self._initial = {name: self.current(name) for name in self._selectors} | self._initial
        self._efforts[self.current("model")] = tuple(self.choices("thought_level"))

    def note(self, category: Category, value: str) -> None:
        if selector := self._selectors.get(category):
            self._selectors[category] = replace(selector, current=value)

    def current(self, category: Category) -> str:
        return self._selectors[category].current if category in self._selectors else ""

    def initial(self, category: Category) -> str:
        return self._initial.get(category, "")

    def choices(self, category: Category) -> dict[str, Frame]:
        return self._selectors[category].choices if category in self._selectors else {}

    @property
    def models(self) -> tuple[Model, ...]:
        choices, initial = self.choices("model"), self.initial("model")
        unlisted: dict[str, Frame] = {initial: {}} if initial and initial not in choices else {}
        return tuple(
            Model(
                id=model,
                name=str(choice.get("name") or model),
                description=str(choice.get("description") or ""),
                efforts=self._efforts.get(model, ()),
            )
            for model, choice in (unlisted | choices).items()
        )

    def agent_mode(self, mode: Mode) -> str:
        """Choose the agent's mode: outside `plan`, one that asks, since peon answers."""
        offered = self.choices("mode")
        if mode == "plan":
            return PLAN if PLAN in offered else ""
        liked = (*_ASKING_MODES, self.initial("mode"), *offered)
        return next((name for name in liked if name in offered and name != PLAN), "")

    def request(self, category: Category, value: str) -> tuple[str, Frame] | None:
        """The method and parameters that select `value`, if there is anything to change."""
        selector = self._selectors.get(category)
        if selector is None or value in ("", selector.current):
            return None
        if selector.option_id is None:
            return f"session/set_{category}", {f"{category}Id": value}
        return "session/set_config_option", {"configId": selector.option_id, "value": value}


def _by(key: str, choices: list[object]) -> dict[str, Frame]:
    found: dict[str, Frame] = {}
    for choice in choices:
        match choice:
            case {"group": _, "options": list(members)}:
                found |= _by(key, members)
            case dict() if isinstance(choice.get(key), str):
                found[choice[key]] = choice
    return found
