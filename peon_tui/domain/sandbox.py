"""The sandbox's lists of what is open and what is secret, and its words for what it blocked."""

import re
from collections.abc import Iterable, Sequence

from peon_tui.domain.messages import Notice
from peon_tui.domain.patterns import DOMAIN
from peon_tui.domain.safe_text import pluralise

SECRETS = (
    *("~/.ssh", "~/.gnupg", "~/.password-store", "~/.pki", "~/.netrc", "~/.git-credentials"),
    *("~/.aws", "~/.azure", "~/.kube", "~/.docker", "~/.oci", "~/.terraform.d", "~/.vault-token"),
    *("~/.npmrc", "~/.yarnrc.yml", "~/.pypirc", "~/.gem/credentials", "~/.m2/settings.xml"),
    *("~/.cargo/credentials", "~/.cargo/credentials.toml", "~/.gradle/gradle.properties"),
    *("~/.pgpass", "~/.my.cnf", "~/.bash_history", "~/.zsh_history", "~/.mozilla"),
    *("$XDG_CONFIG_HOME/gh", "$XDG_CONFIG_HOME/glab-cli", "$XDG_CONFIG_HOME/git/credentials"),
    *("$XDG_CONFIG_HOME/gcloud", "$XDG_CONFIG_HOME/op", "$XDG_CONFIG_HOME/rclone"),
    *("$XDG_CONFIG_HOME/sops", "$XDG_CONFIG_HOME/containers", "$XDG_CONFIG_HOME/github-copilot"),
    *("$XDG_CONFIG_HOME/google-chrome", "$XDG_CONFIG_HOME/chromium"),
    *("$XDG_CONFIG_HOME/BraveSoftware", "$XDG_DATA_HOME/keyrings", "$XDG_DATA_HOME/kwalletd"),
    *("$XDG_DATA_HOME/fish/fish_history", "$XDG_CACHE_HOME/huggingface/token", "~/Library/Cookies"),
    *("~/Library/Application Support/Google/Chrome", "~/Library/Application Support/Firefox"),
)
"""Where well-known programs keep the user's keys and logins."""
SECRET_PLACES = (
    *("GH_CONFIG_DIR", "GLAB_CONFIG_DIR", "GNUPGHOME", "PASSWORD_STORE_DIR", "DOCKER_CONFIG"),
    *("CLOUDSDK_CONFIG", "AZURE_CONFIG_DIR", "AWS_SHARED_CREDENTIALS_FILE", "KUBECONFIG"),
    *("NETRC", "PGPASSFILE", "NPM_CONFIG_USERCONFIG"),
)
"""The variables by which the user moves some of those."""

_PUBLIC_NAME = re.compile(r"(\*\.)?([a-z0-9_-]+\.)+(?!localhost$)[a-z][a-z0-9-]*")


def domains_in(rules: Iterable[str]) -> list[str]:
    """List the domains that a project's rules allow. An address would open all of its ports."""
    names = (rule.removeprefix(DOMAIN) for rule in rules if rule.startswith(DOMAIN))
    return [name for name in names if _PUBLIC_NAME.fullmatch(name)]


def blocked_host(address: str) -> Notice:
    """Word a refused connection to `HOST:PORT`."""
    host = address.rpartition(":")[0].lower()
    if _PUBLIC_NAME.fullmatch(host) and "*" not in host:
        remedy = f"/allow-domain, or `peon allow {DOMAIN}{host}`"
        text = f"The sandbox blocked {host}. To allow it, use {remedy}."
        return Notice(text=text, level="warning", blocked_domain=host)
    text = f"The sandbox blocked {address}. To allow it, add it to sandbox.domains in config.toml."
    return Notice(text=text, level="warning")


def blocked_address(address: str, reason: str) -> Notice:
    """Word a refused connection to an allowed name. `reason` is srt's."""
    text = (
        f"The sandbox blocked {address}, because that name {reason}. "
        "To allow it, add its IP address and port to sandbox.domains in config.toml."
    )
    return Notice(text=text, level="warning")


def blocked_writes(paths: Sequence[str]) -> Notice:
    more = f" and {pluralise(len(paths) - 1, 'other path')}" if paths[1:] else ""
    detail = "\n".join(paths) if more else ""
    return Notice(text=f"The sandbox blocked writing to {paths[0]}{more}.", detail=detail)


def renamed_settings(path: str, renamed: str) -> Notice:
    text = (
        f"{path} appeared while the sandbox ran, and an agent outside it would obey that. "
        f"It is now {renamed}. If you want it, read it, and rename it once the sandbox has ended."
    )
    return Notice(text=text, level="warning")
