"""A real Gitea on loopback."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2

from tests.services.tools import conda_bin, free_port

_SETTINGS = """
[server]
HTTP_ADDR=127.0.0.1
HTTP_PORT={port}
ROOT_URL=http://127.0.0.1:{port}/
START_SSH_SERVER=true
BUILTIN_SSH_SERVER_USER=git
SSH_LISTEN_HOST=127.0.0.1
SSH_PORT={ssh_port}
SSH_SERVER_HOST_KEYS=ssh/gitea.ed25519
OFFLINE_MODE=true
[database]
DB_TYPE=sqlite3
[security]
INSTALL_LOCK=true
[cron.update_checker]
ENABLED=false
[api]
MAX_RESPONSE_ITEMS=2
"""


class Gitea:
    """Two items fit on a page, so that every listing is paged."""

    def __init__(self, folder):
        port, user = free_port(), "nobody" if os.getuid() == 0 else None  # Gitea refuses root.
        self.url, self.tokens, self._process = f"http://127.0.0.1:{port}", {}, None
        self.ssh_port = free_port()
        (folder / "app.ini").write_text(_SETTINGS.format(port=port, ssh_port=self.ssh_port))
        for path in (folder, folder / "app.ini") if user else ():
            shutil.chown(path, user)
        self._command = [conda_bin("gitea") / "gitea", "-c", folder / "app.ini"]
        environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "GITEA_WORK_DIR": str(folder)}
        self._how = {"user": user, "cwd": folder, "env": environment | {"USER": user or os.environ.get("USER", "")}}
        self._run("migrate")

    def add_user(self, name):
        account = ["--username", name, "--email", f"{name}@example.com"]
        self._run("admin", "user", "create", *account, "--random-password", "--must-change-password=false")
        made = self._run("admin", "user", "generate-access-token", "--username", name, "--scopes", "all", "--raw")
        self.tokens[name] = made.split()[-1]

    def set_password(self, name, password):
        account = ["--username", name, "--password", password]
        self._run("admin", "user", "change-password", *account, "--must-change-password=false")

    def start(self):
        quiet = subprocess.DEVNULL
        self._process = subprocess.Popen([*self._command, "web"], stdout=quiet, stderr=quiet, **self._how)
        while self._process.poll() is None:
            with suppress(httpx2.HTTPError):
                return httpx2.get(f"{self.url}/api/healthz").raise_for_status()
            time.sleep(0.1)
        raise AssertionError("Gitea did not start.")

    def stop(self):
        self._process.terminate()
        self._process.wait()

    @contextmanager
    def paused(self):
        """It takes connections, and answers them afterwards."""
        self._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)

    def call(self, user, method, path, **body):
        headers = {"Authorization": f"token {self.tokens[user]}"}
        for _ in range(100):
            answer = httpx2.request(method, f"{self.url}/api/v1{path}", json=body or None, headers=headers, timeout=60)
            if answer.status_code != 405 or "try again" not in answer.text:
                break
            time.sleep(0.2)
        assert answer.is_success, answer.text
        return answer.json() if answer.content else None

    def _run(self, *words):
        return subprocess.run([*self._command, *words], capture_output=True, text=True, check=True, **self._how).stdout


@contextmanager
def running(*users):
    with tempfile.TemporaryDirectory(prefix="knowledge-gitea-", ignore_cleanup_errors=True) as folder:
        gitea = Gitea(Path(folder))
        for user in users:
            gitea.add_user(user)
        gitea.start()
        try:
            yield gitea
        finally:
            gitea.stop()
