"""Counts Claude Code's tokens, cost and use of its context window."""

from peon_tui.domain.provider_events import UsageReported
from peon_tui.domain.turns import Context, Usage
from peon_tui.providers.conversation import Frame

_COUNTS = (
    "input_tokens",
    "cache_creation_input_tokens",
    "cache_read_input_tokens",
    "output_tokens",
)


class ClaudeUsageMeter:
    def __init__(self) -> None:
        self.model = ""
        self.is_estimate = False
        self._counts: dict[str, int] = {}
        self._windows: dict[str, int] = {}

    def count(self, usage: Frame) -> None:
        """Record the counts of the latest model call, which come in parts."""
        self._counts |= {name: usage[name] for name in _COUNTS if usage.get(name) is not None}

    def restart(self, tokens: int = 0) -> None:
        self._counts = {"input_tokens": tokens}

    def context(self) -> Context | None:
        """Return how full the context is, or None until a result has told the window's size."""
        if not (self._counts and (size := self._windows.get(self.model))):
            return None
        return Context(used=sum(self._counts.values()), size=size)

    def report(self, result: Frame) -> UsageReported:
        # The result's other totals run on across turns, resumes and forks.
        spent = result.get("model_usage_since_last_result") or {}
        known = {**(result.get("modelUsage") or {}), **spent}
        self._windows |= {model: row["contextWindow"] for model, row in known.items()}
        usage = sum(map(_usage, spent.values()), Usage(estimated=self.is_estimate))
        return UsageReported(usage=usage, context=self.context())


def _usage(row: Frame) -> Usage:
    return Usage(
        input=row["inputTokens"] + row["cacheCreationInputTokens"],
        cached=row["cacheReadInputTokens"],
        output=row["outputTokens"],
        cost=row["costUSD"],
    )
