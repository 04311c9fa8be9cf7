"""Checks what peon sends against the protocol's published schema."""

from acp import schema
from pydantic import TypeAdapter

PARAMS = {
    "initialize": schema.InitializeRequest,
    "authenticate": schema.AuthenticateRequest,
    "session/list": schema.ListSessionsRequest,
    "session/close": schema.CloseSessionRequest,
    "session/new": schema.NewSessionRequest,
    "session/load": schema.LoadSessionRequest,
    "session/resume": schema.ResumeSessionRequest,
    "session/prompt": schema.PromptRequest,
    "session/cancel": schema.CancelNotification,
    "session/set_mode": schema.SetSessionModeRequest,
    "session/set_config_option": schema.SetSessionConfigOptionSelectRequest
    | schema.SetSessionConfigOptionBooleanRequest,
}
RESULTS = (
    schema.RequestPermissionResponse
    | schema.AcceptElicitationResponse
    | schema.DeclineElicitationResponse
    | schema.CancelElicitationResponse
)


def check(frame):
    assert frame["jsonrpc"] == "2.0"
    match frame:
        case {"method": "session/set_model", "params": params}:
            # The schema has dropped this method, but it is the only one that Gemini CLI has.
            assert params.keys() == {"sessionId", "modelId"}
        case {"method": method, "params": params}:
            assert ("id" in frame) == (method != "session/cancel")
            _conforms(PARAMS[method], params)
        case {"id": _, "error": error}:
            _conforms(schema.Error, error)
        case _:
            _conforms(RESULTS, frame["result"])


def _conforms(model, value):
    """The models drop unknown fields and mend bad ones, so the value must come back unchanged."""
    parsed = TypeAdapter(model).validate_python(value)
    assert parsed.model_dump(mode="json", by_alias=True, exclude_unset=True) == value
