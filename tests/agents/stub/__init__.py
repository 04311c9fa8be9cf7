"""A stub model on loopback, for real agents to talk to.

    model.script([Think("A file is missing."), Run("touch x")], Say("Done."))

Each argument of `script` is the reply to one request: a step, or a list of steps.
"""

from tests.agents.stub.request import Request
from tests.agents.stub.server import StubModel
from tests.agents.stub.steps import (
    Ask,
    BreakOff,
    Call,
    Delegate,
    Edit,
    Fail,
    Gate,
    ListTodo,
    Read,
    Run,
    Say,
    Think,
    Usage,
    Write,
)
from tests.agents.stub.subscription import Limits

__all__ = [
    "Ask",
    "BreakOff",
    "Call",
    "Delegate",
    "Edit",
    "Fail",
    "Gate",
    "Limits",
    "ListTodo",
    "Read",
    "Request",
    "Run",
    "Say",
    "StubModel",
    "Think",
    "Usage",
    "Write",
]
