"""Counts an ACP agent's tokens, sent for each prompt, and its cost, sent as a running total."""

from peon_tui.domain.provider_events import UsageReported
from peon_tui.domain.turns import Context, Usage
from peon_tui.providers.conversation import Frame


def tokens_spent(usage: Frame) -> UsageReported:
    def count(name: str) -> int:
        value = usage.get(f"{name}Tokens")
        return max(0, value) if isinstance(value, int) else 0

    fresh, cached, output = count("input"), count("cachedRead"), count("output")
    # Some agents count cached tokens as input too. Their total gives them away.
    if count("total") < fresh + cached + output:
        fresh = max(0, fresh - cached)
    fresh, output = fresh + count("cachedWrite"), output + count("thought")
    return UsageReported(usage=Usage(input=fresh, cached=cached, output=output))


class AcpUsageMeter:
    def __init__(self, counted: float) -> None:
        """`counted` is what the session had cost before this process took it up."""
        self._total = counted

    def read(self, update: Frame) -> UsageReported:
        used, size = update["used"], update["size"]
        context = Context(used=used, size=size) if used > 0 and size > 0 else None
        return UsageReported(usage=Usage(cost=self._spent(update) or None), context=context)

    def _spent(self, update: Frame) -> float:
        match update.get("cost"):
            case {"currency": "USD", "amount": int(total) | float(total)} if total > 0:
                spent, self._total = round(total - self._total, 9), total
                # A total that fell was started afresh with the process.
                return float(spent if spent >= 0 else total)
        return 0
