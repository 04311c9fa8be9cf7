"""Runs inside the terminal, on peon's own driver, and logs each key with the bytes behind it."""

import json
import sys

from textual import events
from textual.app import App

from peon_tui.cli.commands.doctor_keys import confirmed_limits
from peon_tui.ui.terminal.driver import TerminalDriver
from peon_tui.ui.terminal.parser import InputParser

SETTLE_SECONDS = 0.5
"""For the terminal to answer peon's queries, and take the modes that follow from them."""


def log(**entry):
    with open(sys.argv[1], "a") as file:
        file.write(json.dumps(entry) + "\n")


def logged_feed(parser, text, feed=InputParser.feed):
    log(read=text)
    return feed(parser, text)


class Probe(App):
    def on_mount(self):
        self.set_timer(SETTLE_SECONDS, lambda: log(undelivered=lost))

    async def on_event(self, event):
        if isinstance(event, events.Key):
            log(key=event.key)
        else:
            await super().on_event(event)


if __name__ == "__main__":
    lost = sorted(key for limit in confirmed_limits() for key in limit.keys)
    InputParser.feed = logged_feed
    Probe(driver_class=TerminalDriver).run()
