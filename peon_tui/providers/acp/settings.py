"""A session's mode, model, effort and options: what the agent offers, and how to set each.

Agents offer them as `configOptions`, or in the older `modes` and `models`. peon gives the answers
that a thread's mode implies, so it neither uses nor offers a setting that stops the agent asking.
"""

import re
from dataclasses import dataclass, replace

from peon_tui.domain.agents import AgentOption, Model, OptionValue
from peon_tui.domain.basics import Mode
from peon_tui.providers.conversation import Frame

MODE, MODEL, EFFORT = "mode", "model", "thought_level"

_CATEGORIES = {MODE: MODE, MODEL: MODEL, EFFORT: EFFORT, "thinking": EFFORT}
_ASKING_MODES = ("default", "approve", "normal")
_UNASKING_MODE = re.compile(
    r"(?:^|[-_ ])(?:auto|accept|always|allow|full|smart)(?:$|[-_ A-Z])"
    r"|(?i:yolo|bypass|autopilot|dont.?ask|danger)"
)
_UNASKING_SWITCH = re.compile(r"auto.?(?:approve|accept)|allow.?all|yolo|bypass|brave", re.I)
_ABOUT_PERMISSIONS = re.compile(r"permission|approv|autonomy|sandbox|^mode$", re.I)
_SWITCH: dict[str, Frame] = {"on": {}, "off": {}}


@dataclass(frozen=True)
class _Selector:
    current: str
    choices: dict[str, Frame]
    option: Frame | None = None
    """Its entry among `configOptions`, or None for the older forms."""


class AcpSettings:
    """Holds each setting under a key: `MODE`, `MODEL`, `EFFORT`, or an option's own id."""

    def __init__(self, plan_name: str = "plan") -> None:
        self._plan_name = plan_name
        self._selectors: dict[str, _Selector] = {}
        self._initial: dict[str, str] = {}
        self._efforts: dict[str, tuple[str, ...]] = {}
        """The efforts seen for each model. An agent lists only those of its current one."""

    def read(self, state: Frame) -> None:
        """Record a session's opening state, or any later frame that has `configOptions`."""
        if "configOptions" in state:
            self._selectors = {k: s for k, s in self._selectors.items() if k in (MODE, MODEL)}
        match state.get("modes"):
            case {"currentModeId": str(current), "availableModes": list(modes)}:
                self._selectors[MODE] = _Selector(current, _by("id", modes))
        match state.get("models"):
            case {"currentModelId": str(current), "availableModels": list(models)}:
                self._selectors[MODEL] = _Selector(current, _by("modelId", models))
        self._selectors |= _selectors_of(state.get("configOptions"))
        self._initial = {name: self.current(name) for name in self._selectors} | self._initial
        self._efforts[self.current(MODEL)] = tuple(self.choices(EFFORT))

    def note(self, key: str, value: str) -> None:
        if selector := self._selectors.get(key):
            self._selectors[key] = replace(selector, current=value)

    def current(self, key: str) -> str:
        return self._selectors[key].current if key in self._selectors else ""

    def initial(self, key: str) -> str:
        return self._initial.get(key, "")

    def choices(self, key: str) -> dict[str, Frame]:
        return self._selectors[key].choices if key in self._selectors else {}

    @property
    def models(self) -> tuple[Model, ...]:
        choices, initial = self.choices(MODEL), self.initial(MODEL)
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

    @property
    def plan_mode(self) -> str:
        """The id of the agent's plan mode, or an empty string if it has none."""
        return next((m for m in self.choices(MODE) if _short(m).lower() == self._plan_name), "")

    @property
    def options(self) -> tuple[AgentOption, ...]:
        """The settings that the user may choose freely. The agent's own modes are one of them."""
        options = [
            AgentOption(
                id=key,
                name=str(option.get("name") or key),
                description=str(option.get("description") or ""),
                default=self.initial(key),
                values=tuple(_value(value, about) for value, about in selector.choices.items()),
            )
            for key, selector in self._selectors.items()
            if key not in _CATEGORIES.values() and (option := selector.option)
            if not _is_about_permissions(option)
        ]
        if len(modes := self._own_modes()) > 1:
            values = tuple(_value(name, self.choices(MODE)[mode]) for name, mode in modes.items())
            default = _short(self.agent_mode("ask"))
            options.insert(0, AgentOption(id=MODE, name="Mode", default=default, values=values))
        return tuple(options)

    @property
    def unasking_switches(self) -> list[str]:
        """The keys of the switches that are on, and keep the agent from asking."""
        switches = (key for key, s in self._selectors.items() if s.choices.keys() == _SWITCH.keys())
        return [k for k in switches if _UNASKING_SWITCH.search(k) and self.current(k) == "on"]

    def agent_mode(self, mode: Mode, own: str = "") -> str:
        """Choose the agent's mode: outside `plan`, the user's `own` choice or the usual one."""
        if mode == "plan":
            return self.plan_mode
        modes = self._own_modes()
        liked = (own, *_ASKING_MODES, _short(self.initial(MODE)), *modes)
        # With none that asks, leaving plan mode still needs somewhere to go.
        others = [self.initial(MODE), *self.choices(MODE)]
        found = [modes[name] for name in liked if name in modes] or others
        return next((each for each in found if each != self.plan_mode), "")

    def request(self, key: str, value: str) -> tuple[str, Frame] | None:
        """The method and parameters that select `value`, if there is anything to change."""
        selector = self._selectors.get(key)
        if selector is None or value in ("", selector.current):
            return None
        if (option := selector.option) is None:
            return f"session/set_{key}", {f"{key}Id": value}
        change: Frame = {"value": value}
        if isinstance(option["currentValue"], bool):
            change = {"type": "boolean", "value": value == "on"}
        return "session/set_config_option", {"configId": option["id"], **change}

    def _own_modes(self) -> dict[str, str]:
        """The ids of the modes that ask, by short name, without the plan mode."""
        modes = {_short(mode): mode for mode in self.choices(MODE) if mode != self.plan_mode}
        return {name: mode for name, mode in modes.items() if not _UNASKING_MODE.search(name)}


def _selectors_of(options: object) -> dict[str, _Selector]:
    found: dict[str, _Selector] = {}
    for option in options if isinstance(options, list) else []:
        match option:
            case {"id": str(key), "currentValue": bool(on)}:
                selector = _Selector("on" if on else "off", _SWITCH, option)
            case {"id": str(key), "currentValue": str(current), "options": list(choices)}:
                selector = _Selector(current, _by("value", choices), option)
                # Of two options in one category, the first has priority.
                role = _CATEGORIES.get(str(option.get("category") or key))
                key = role if role and role not in found else key
            case _:
                continue
        found.setdefault(key, selector)
    return found


def _is_about_permissions(option: Frame) -> bool:
    names = (option["id"], str(option.get("category")))
    return any(_ABOUT_PERMISSIONS.search(name) or _UNASKING_SWITCH.search(name) for name in names)


def _short(mode_id: str) -> str:
    """Return a mode's id, or its last part where it is a URL."""
    return mode_id.rpartition("#")[2]


def _value(value: str, about: Frame) -> OptionValue:
    name, description = about.get("name") or value, about.get("description") or ""
    return OptionValue(id=value, name=str(name), description=str(description))


def _by(key: str, choices: list[object]) -> dict[str, Frame]:
    found: dict[str, Frame] = {}
    for choice in choices:
        match choice:
            case {"group": _, "options": list(members)}:
                found |= _by(key, members)
            case dict() if isinstance(choice.get(key), str):
                found[choice[key]] = choice
    return found
