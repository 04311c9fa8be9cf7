from peon_tui.domain import provider_events as pe
from peon_tui.domain.turns import Usage


class Heard(list):
    """Provider events, and what a user would make of them."""

    def of(self, kind):
        return [event for event in self if isinstance(event, kind)]

    def text(self, parent=None):
        return "".join(delta.text for delta in self.of(pe.TextDelta) if delta.parent == parent)

    @property
    def requests(self):
        return [event.request for event in self.of(pe.AwaitingApproval)]

    @property
    def notices(self):
        return [notice.text for notice in self.of(pe.Notice)]

    @property
    def endings(self):
        return self.of(pe.TurnComplete | pe.Error)

    @property
    def usage(self):
        return sum((report.usage for report in self.of(pe.UsageReported)), Usage())
