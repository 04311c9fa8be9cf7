"""Reads prompt templates from a project's folder and the user's."""

import contextlib
from pathlib import Path

from peon_tui.api.templates import TemplatesApi
from peon_tui.config import Config, ConfigError
from peon_tui.domain.agents import SlashCommand
from peon_tui.domain.basics import MAX_PROMPT_CHARACTERS
from peon_tui.domain.messages import Prompt
from peon_tui.domain.safe_text import storable
from peon_tui.domain.templates import Template, invocation_in
from peon_tui.services.arguments import absolute


class TemplateService(TemplatesApi):
    def __init__(self, config: Config) -> None:
        self._own_folder = config.paths.config_file.with_name("prompts")

    async def commands(self, project: str) -> list[SlashCommand]:
        commands = []
        for name, file in sorted(self._files(project).items()):
            try:
                template = _read(name, file)
            except ConfigError as mistake:
                template = Template(name=name, description=storable(str(mistake)))
            hint = "ARGUMENTS" * template.takes_arguments
            commands.append(SlashCommand(name=name, description=template.description, hint=hint))
        return commands

    def expanded(self, project: str, prompt: Prompt) -> Prompt:
        """Fill in the template that a prompt names. Any other prompt stays as it is."""
        name, arguments = invocation_in(prompt.text) or ("", "")
        if not (name and (file := self._files(project).get(name))):
            return prompt
        return prompt.but(text=_read(name, file).filled(arguments))

    def _files(self, project: str) -> dict[str, Path]:
        files = {}
        for folder in (self._own_folder, Path(absolute(project), ".peon", "prompts")):
            with contextlib.suppress(OSError):
                for file in folder.iterdir():
                    named = invocation_in(f"/{file.stem}") == (file.stem, "")
                    if named and file.suffix.lower() == ".md" and file.is_file():
                        files[file.stem] = file
        return files


def _read(name: str, file: Path) -> Template:
    try:
        with file.open(encoding="utf-8-sig") as source:
            text = source.read(MAX_PROMPT_CHARACTERS + 1)
    except UnicodeDecodeError:
        text = "\0"
    except OSError as error:
        raise ConfigError(f"{file} cannot be read: {error.strerror}.") from error
    if "\0" in text:
        raise ConfigError(f"{file} is not UTF-8 text. Save it again as UTF-8.")
    if len(text) > MAX_PROMPT_CHARACTERS:
        raise ConfigError(f"{file} is over the limit of {MAX_PROMPT_CHARACTERS:,} characters.")
    if not (template := Template.parse(name, text)).body:
        raise ConfigError(f"{file} holds no prompt.")
    return template
