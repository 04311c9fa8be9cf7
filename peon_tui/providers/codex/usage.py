"""The tokens of one Codex thread, each counted once."""

from dataclasses import dataclass

from peon_tui.domain.provider_events import UsageReported
from peon_tui.domain.turns import Context, Usage
from peon_tui.providers.conversation import Frame


@dataclass
class CodexUsageMeter:
    """Counts each report once, though Codex repeats it on a resume, interrupt or compaction.

    So a report is news only if the running total has moved. A copied thread inherits a total
    that Codex does not tell, and there the first report is news only if the model has answered.
    """

    total: int | None = None
    _answered: bool = False

    def saw_output(self) -> None:
        self._answered = True

    def read(self, report: Frame) -> UsageReported:
        total, last = report["total"]["totalTokens"], report["last"]
        is_news = self._answered if self.total is None else total != self.total
        self.total = total
        cached, size = last["cachedInputTokens"], report.get("modelContextWindow")
        spent = Usage(
            input=last["inputTokens"] - cached, cached=cached, output=last["outputTokens"]
        )
        return UsageReported(
            usage=spent if is_news else Usage(),
            context=Context(used=last["totalTokens"], size=size) if size else None,
        )
