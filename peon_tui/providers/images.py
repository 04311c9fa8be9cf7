"""A prompt's images, as the protocols carry them."""

import asyncio
import base64
from dataclasses import dataclass
from pathlib import Path

from peon_tui.domain.messages import Prompt
from peon_tui.providers.adapter import AgentError


@dataclass(frozen=True)
class EncodedImage:
    media_type: str
    data: str
    """The image's bytes, in base64."""


async def read_images(prompt: Prompt) -> list[EncodedImage]:
    return [await asyncio.to_thread(_read, Path(path)) for path in prompt.images]


def _read(path: Path) -> EncodedImage:
    try:
        data = base64.b64encode(path.read_bytes()).decode()
    except OSError as error:
        raise AgentError(f"Could not read {path}: {error.strerror}. Attach it again.") from error
    return EncodedImage("image/jpeg" if path.suffix == ".jpg" else f"image/{path.suffix[1:]}", data)
