"""Other machines' APIs. None of this is loaded unless config.toml names a host.

`connection` makes one link, `remote_host` keeps one up, and `router` joins them all into one API.
"""
