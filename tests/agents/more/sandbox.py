"""The sandbox for the presets that `make test-more-agents` installs, each on its own model."""

import json
from pathlib import Path

from tests.agents.sandbox import KEY, Sandbox
from tests.agents.stub import Call, StubModel

INSTALLED = Path(__file__).parents[3] / ".more-agents"
FOLDERS = [INSTALLED / "conda/bin", INSTALLED / "node_modules/.bin"]


class ModelWithTitles(StubModel):
    """The stub model, for an agent that asks for a session's title through a tool."""

    def answer(self, request):
        if request.tools == ["session_title"]:
            return [Call("session_title", {"session_title": "Stub summary"})]
        return super().answer(request)


def _cline(url):
    provider = {"provider": "openai-compatible", "apiKey": KEY, "model": "stub", "baseUrl": url}
    entry = {"settings": provider, "updatedAt": "2026-01-01T00:00:00Z", "tokenSource": "manual"}
    settings = {"version": 1, "providers": {"openai-compatible": entry}}
    env = {"CLINE_API_KEY": KEY, "CLINE_PROVIDER": "openai-compatible", "CLINE_MODEL": "stub"}
    env["CLINE_SESSION_BACKEND_MODE"] = "local"  # or it leaves a server of its own running
    return env, {".cline/data/settings/providers.json": json.dumps(settings)}


def _copilot(url):
    env = {"COPILOT_PROVIDER_BASE_URL": url, "COPILOT_PROVIDER_API_KEY": KEY}
    return env | {"COPILOT_MODEL": "stub", "COPILOT_OFFLINE": "true"}, {}


def _droid(url):
    model = {"model": "stub", "id": "custom:stub-0", "baseUrl": url, "apiKey": KEY}
    settings = {
        "customModels": [model | {"provider": "generic-chat-completion-api"}],
        "sessionDefaultSettings": {"model": model["id"]},
    }
    env = {"FACTORY_AIRGAP_ENABLED": "1", "FACTORY_DROID_AUTO_UPDATE_ENABLED": "false"}
    return env, {".factory/settings.json": json.dumps(settings)}


def _grok(url):
    config = f"""\
models.default = "stub"

[model.stub]
model = "stub"
base_url = "{url}"
api_key = "{KEY}"
api_backend = "chat_completions"
"""
    return {"GROK_DISABLE_AUTOUPDATER": "1"}, {".grok/config.toml": config}


def _kilo(url):
    stub = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": url, "apiKey": KEY},
        "models": {"large": {"tool_call": True}},
    }
    config = {"model": "stub/large", "enabled_providers": ["stub"], "provider": {"stub": stub}}
    features = ["AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH"]
    env = {f"KILO_DISABLE_{feature}": "1" for feature in features}
    return env, {".config/kilo/kilo.json": json.dumps(config)}


def _kimi(url):
    model = {"NAME": "stub", "PROVIDER_TYPE": "openai", "BASE_URL": url, "API_KEY": KEY}
    return {f"KIMI_MODEL_{name}": value for name, value in model.items()}, {}


def _qwen(url):
    settings = {
        "security": {"auth": {"selectedType": "openai"}},
        "ui": {"enableFollowupSuggestions": False},
        "memory": {"enableManagedAutoMemory": False},
    }
    env = {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": KEY, "OPENAI_MODEL": "stub"}
    return env, {".qwen/settings.json": json.dumps(settings)}


def _vibe(url):
    config = f"""\
active_model = "stub"
enable_telemetry = false
providers = [{{ name = "stub", api_base = "{url}", api_key_env_var = "STUB_KEY" }}]
models = [{{ name = "stub", provider = "stub", alias = "stub" }}]
"""
    return {}, {".vibe/config.toml": config}


SETUPS = {
    "cline": _cline,
    "copilot": _copilot,
    "droid": _droid,
    "grok": _grok,
    "kilo": _kilo,
    "kimi": _kimi,
    "qwen": _qwen,
    "vibe": _vibe,
}


def sandbox_for(agent, root, model_url):
    sandbox = Sandbox(root, model_url)
    env, settings = SETUPS[agent](f"{model_url}/v1")
    # Their own Node.js comes first, since two of them need a newer one than the other tests do.
    sandbox.env |= env | {"PATH": ":".join(map(str, [*FOLDERS, sandbox.bin]))}
    for name, text in settings.items():
        sandbox.configure(name, text)
    return sandbox


def shell_call(agent, command):
    """Return the call of the agent's own tool that runs a command."""
    described = {"command": command, "description": "Run a command"}
    risk = {"riskLevel": "high", "riskLevelReason": "It writes a file."}
    return {
        "cline": Call("run_commands", {"commands": [command]}),
        "droid": Call("Execute", {"command": command, "summary": "Run it"} | risk),
        "grok": Call("run_terminal_command", described),
        "kimi": Call("Bash", {"command": command}),
        "qwen": Call("run_shell_command", described | {"is_background": False}),
        "vibe": Call("bash", {"command": command}),
    }.get(agent, Call("bash", described))


def write_call(agent, path):
    """Return the call of the agent's own tool that makes a file."""
    path, text = str(path), "fresh\n"
    patch = f"*** Begin Patch\n*** Add File: {path}\n+{text}*** End Patch"
    return {
        "cline": Call("apply_patch", {"input": patch}),
        "copilot": Call("create", {"path": path, "file_text": text}),
        "droid": Call("Create", {"file_path": path, "content": text}),
        "grok": Call("search_replace", {"file_path": path, "old_string": "", "new_string": text}),
        "kilo": Call("write", {"filePath": path, "content": text}),
        "kimi": Call("Write", {"path": path, "content": text}),
        "qwen": Call("write_file", {"file_path": path, "content": text}),
        "vibe": Call("write_file", {"path": path, "content": text}),
    }[agent]
