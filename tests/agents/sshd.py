"""An sshd of the tests' own, on loopback, whose logins land in a sandbox."""

import contextlib
import getpass
import grp
import os
import shlex
import shutil
import socket
import subprocess

SSH, KEYGEN = shutil.which("ssh"), shutil.which("ssh-keygen")
SSHD = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
PASSPHRASE = "open sesame"


@contextlib.contextmanager
def running_sshd(folder, env):
    """Yield the command of an ssh that knows `box`, and `locked`, which has questions to ask."""
    assert SSH, "Install openssh-client."
    assert SSHD, "Install openssh-server."
    folder.mkdir()
    for name, passphrase in {"host": "", "plain": "", "locked": PASSPHRASE}.items():
        make = [KEYGEN, "-q", "-t", "ed25519", "-a", "1", "-N", passphrase, "-f", folder / name]
        subprocess.run(make, check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    variables = " ".join(f'"{name}={value}"' for name, value in env.items())
    (folder / "sshd_config").write_text(f"""\
ListenAddress 127.0.0.1:{port}
HostKey {folder}/host
AuthorizedKeysFile {folder}/plain.pub {folder}/locked.pub
PidFile none
StrictModes no
UsePAM no
PasswordAuthentication no
KbdInteractiveAuthentication no
PermitUserRC no
SetEnv {variables}
""")
    (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "ssh_config").write_text(f"""\
Host box
    IdentityFile {folder}/plain
    UserKnownHostsFile {folder}/known
Host locked
    IdentityFile {folder}/locked
    UserKnownHostsFile {folder}/unknown
Host *
    HostName 127.0.0.1
    Port {port}
    User {getpass.getuser()}
    IdentitiesOnly yes
    IdentityAgent none
    GlobalKnownHostsFile none
    KexAlgorithms curve25519-sha256
""")
    log = folder / "log"
    with subprocess.Popen([SSHD, "-D", "-E", log, "-f", folder / "sshd_config"], env={}) as sshd:
        try:
            while not (log.exists() and "Server listening" in log.read_text()):
                with contextlib.suppress(subprocess.TimeoutExpired):
                    raise AssertionError(f"sshd exited with {sshd.wait(0.02)}: {log.read_text()}")
            yield [SSH, "-F", str(folder / "ssh_config")]
        finally:
            sshd.terminate()


def _can_give_a_pty():
    """sshd must hand it to the group tty, which does not exist in a user namespace."""
    master, slave = os.openpty()
    with open(master), open(slave):
        return os.fstat(slave).st_gid == grp.getgrnam("tty").gr_gid


def put_on_path(ssh, folder):
    """ssh finds its settings by the account and not by HOME, so a script has to name them."""
    without_pty = 'for word; do shift; [ "$word" = -t ] || set -- "$@" "$word"; done\n'
    script = f'#!/bin/sh\n{"" if _can_give_a_pty() else without_pty}exec {shlex.join(ssh)} "$@"\n'
    (folder / "ssh").write_text(script)
    (folder / "ssh").chmod(0o755)
