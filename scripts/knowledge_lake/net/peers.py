"""Whose program is at the other end of a loopback connection."""

import os
import re
import shutil
import subprocess
from pathlib import Path

TABLES = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))
_ESTABLISHED = "01"


def is_another_user(client_port: int, server_port: int) -> bool:
    """On Linux root does not count, since it can read the files anyway."""
    tables = [table.read_text().splitlines()[1:] for table in TABLES if table.exists()]
    if not tables:
        return not _is_among_our_sockets(client_port, server_port)
    theirs, ours = f":{client_port:04X}", f":{server_port:04X}"
    rows = [line.split() for table in tables for line in table if theirs in line]
    ends = [(int(row[7]), row[3]) for row in rows if row[1].endswith(theirs) and row[2].endswith(ours)]
    # A socket that was closed is listed as root's, or not at all.
    users = {user for user, state in ends if user or state == _ESTABLISHED}
    return any(tables) and not (users and users <= {0, os.getuid()})


def _is_among_our_sockets(client_port: int, server_port: int) -> bool:
    """Asks lsof, which macOS comes with. Without an answer, the connection is not ours."""
    lsof = shutil.which("lsof") or "/usr/sbin/lsof"
    command = [lsof, "-nPbw", "-Fn", "-a", f"-u{os.getuid()}", f"-iTCP:{client_port}"]
    try:
        listed = subprocess.run(command, capture_output=True, text=True, timeout=10, check=False).stdout
    except (OSError, subprocess.TimeoutExpired):
        return False
    return bool(re.search(rf":{client_port}->\S+:{server_port}$", listed, re.MULTILINE))
