"""Content blocks: a prompt as blocks, and a block as text."""

from pathlib import Path

from peon_tui.domain.messages import Prompt
from peon_tui.providers.conversation import Frame
from peon_tui.providers.images import read_images


async def blocks_of(prompt: Prompt, *, images: bool) -> list[Frame]:
    """Make a prompt's blocks. An agent that takes no `images` gets links, which all must accept."""
    blocks = [text_block(prompt.text)] if prompt.text else []
    if images:
        blocks += [
            {"type": "image", "mimeType": image.media_type, "data": image.data}
            for image in await read_images(prompt)
        ]
    linked = map(Path, prompt.files if images else (*prompt.images, *prompt.files))
    return blocks + [{"type": "resource_link", "uri": p.as_uri(), "name": p.name} for p in linked]


def text_block(text: str) -> Frame:
    return {"type": "text", "text": text}


def text_of(block: object) -> str:
    match block:
        case {"text": str(text)} | {"resource": {"text": str(text)}}:
            return text
        case {"type": "resource_link", "uri": str(uri)} | {"resource": {"uri": str(uri)}}:
            return uri
        case {"type": "image" | "audio" as medium}:
            return f"({medium})"
    return ""
