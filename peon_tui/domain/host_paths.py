"""Paths on other hosts, which a window writes as `devbox:/home/me/site`.

Such a path is not absolute, so no service of this machine takes it for one of its own.
"""


def on_host(host: str | None, path: str) -> str:
    """Write a path of that host. None stands for this machine."""
    return f"{host}:{path}" if host else path


def split_host(path: str) -> tuple[str | None, str]:
    """Return the host that a path names, if any, and the path as it is there."""
    host, colon, rest = path.partition(":")
    return (host, rest) if colon and host and "/" not in host else (None, path)
