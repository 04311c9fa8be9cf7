"""The terminal: its modes, what its bytes mean, and which keys it keeps for itself."""

from peon_tui.ui.terminal.driver import TerminalDriver, step_aside, suspend, write

__all__ = ["TerminalDriver", "step_aside", "suspend", "write"]
