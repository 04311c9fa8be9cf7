"""What Codex's sandbox lets a command do in each mode. The user's own limits always hold."""

from collections.abc import Sequence
from dataclasses import dataclass

from peon_tui.domain.basics import MODES, Mode
from peon_tui.providers.conversation import Frame

_PLAN = "peon-plan"


@dataclass(frozen=True)
class CodexSandbox:
    user: Frame
    """The user's effective config.toml."""
    imposed: Frame
    """The requirements that their organisation imposes."""
    git_folders: Sequence[str] = ()

    @property
    def modes(self) -> tuple[Mode, ...]:
        """The modes that the organisation allows, and whose promise can be kept under its limits.

        Without a profile of peon's own, a command that a rule allows could write in `plan`.
        """
        holds = {
            "plan": self._may_define_profiles,
            "edits": self.approval_policy("edits") != "never",
            "auto": self._has_reviewer,
            "full": self._may_have_full_access,
        }
        return tuple(mode for mode in MODES if holds.get(mode, True))

    def session_config(self) -> Frame:
        """Defines, for one session, the user's permission profile without its writes."""
        if not self._may_define_profiles:
            return {}
        profiles = {
            self._read_only(name): {
                "extends": profile.get("extends") and self._read_only(profile["extends"]),
                "workspace_roots": profile.get("workspace_roots"),
                "filesystem": profile.get("filesystem"),
            }
            for name, profile in self._own_profiles.items()
        }
        # A command that a rule allows skips the sandbox, unless the sandbox has a file to hide.
        profiles[_PLAN] = {
            "extends": self._read_only(self.user.get("default_permissions")),
            "filesystem": {"/peon-hides-this": "deny"},
        }
        return {"sandbox_mode": "read-only", "permissions": _without_writes(profiles)}

    def approval_policy(self, mode: Mode) -> str:
        """Return the policy that suits the mode best, of those that the organisation allows."""
        liked = ["on-request", "untrusted", "never"]
        if mode == "plan":
            liked = ["never", *liked]
        elif mode in ("ask", "edits") and self._hides_files:
            liked = ["untrusted", *liked]
        return next((p for p in liked if self._allows("allowedApprovalPolicies", p)), liked[0])

    def for_turn(self, mode: Mode) -> Frame:
        """Return the sandbox in which commands run unasked, or start once approved."""
        profile, read_only = self.user.get("default_permissions"), {"type": "readOnly"}
        if mode == "plan":
            if self._may_define_profiles:
                return {"permissions": _PLAN}
            return {"sandboxPolicy": read_only}
        if mode in ("ask", "edits") and self.approval_policy(mode) != "untrusted":
            # A sandbox that let a patch through would let one to a hidden file through too.
            if profile in self._own_profiles and self._may_define_profiles:
                return {"permissions": self._read_only(profile)}
            return {"sandboxPolicy": read_only}
        if profile in self._own_profiles:
            return {"permissions": profile}
        if mode == "full" and self._may_have_full_access:
            return {"sandboxPolicy": {"type": "dangerFullAccess"}}
        # Under `untrusted`, an approved command starts in the sandbox. One that was offline, or
        # kept git from committing, would defeat much of what the user approves.
        approved = mode != "auto"
        own = self.user.get("sandbox_workspace_write") or {}
        policy = {
            "type": "workspaceWrite",
            "writableRoots": [
                *own.get("writable_roots", []),
                *(self.git_folders if approved else ()),
            ],
            "networkAccess": own.get("network_access", approved),
            "excludeSlashTmp": own.get("exclude_slash_tmp", False),
            "excludeTmpdirEnvVar": own.get("exclude_tmpdir_env_var", False),
        }
        return {"sandboxPolicy": policy}

    @property
    def _own_profiles(self) -> Frame:
        return self.user.get("permissions") or {}

    @property
    def _hides_files(self) -> bool:
        """Whether the user's profile denies reads. Then not even an approved command leaves it."""
        name, seen = self.user.get("default_permissions"), set()
        while name in self._own_profiles and name not in seen:
            seen.add(name)
            if _denies(self._own_profiles[name].get("filesystem")):
                return True
            name = self._own_profiles[name].get("extends")
        return False

    @property
    def _has_reviewer(self) -> bool:
        features = (self.user.get("features") or {}) | (
            self.imposed.get("featureRequirements") or {}
        )
        return (
            features.get("guardian_approval") is not False
            and self._allows("allowedApprovalsReviewers", "auto_review")
            and self._allows("allowedApprovalPolicies", "on-request")
            and self._allows("allowedSandboxModes", "workspace-write")
        )

    @property
    def _may_define_profiles(self) -> bool:
        return self.imposed.get("allowedPermissionProfiles") is None

    @property
    def _may_have_full_access(self) -> bool:
        return (
            self._allows("allowedSandboxModes", "danger-full-access")
            and self._allows("allowedPermissionProfiles", ":danger-full-access")
            and self._allows("allowedApprovalPolicies", "never")
        )

    def _allows(self, requirement: str, choice: str) -> bool:
        allowed = self.imposed.get(requirement)
        if isinstance(allowed, dict):
            return bool(allowed.get(choice))
        return allowed is None or choice in allowed

    def _read_only(self, profile: str | None) -> str:
        return f"{_PLAN}-{profile}" if profile in self._own_profiles else ":read-only"


def _denies(value: object) -> bool:
    if isinstance(value, dict):
        return any(map(_denies, value.values()))
    return value in ("deny", "none")


def _without_writes(value: object) -> object:
    if isinstance(value, dict):
        return {key: _without_writes(inner) for key, inner in value.items() if inner is not None}
    return "read" if value == "write" else value
