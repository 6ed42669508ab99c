"""A daemon on loopback, and a client for it."""
import contextlib
import http.client
import json
import os
import re
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

PATIENCE_S = 120


def wait_for(what, condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {PATIENCE_S} s for {what}")
        time.sleep(0.01)
    return found


def clean_environment(**variables):
    """Without the user's own settings for the daemon, and without a proxy between curl and loopback."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("PHOSPHORD_")}
    return {**kept, "no_proxy": "*", **variables}


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self):
        return json.loads(self.body)


class Daemon:
    """Runs from its making to the end of its `with` block."""

    def __init__(self, program, state, *flags, variables=None):
        self.requests = set()
        self.log = tempfile.NamedTemporaryFile()
        self.process = subprocess.Popen(
            [program, "--listen", "127.0.0.1:0", "--state-dir", state, "--backend", "cpu", "--threads", "2", *flags],
            stdin=subprocess.DEVNULL, stderr=self.log, env=clean_environment(**variables or {}))
        try:
            self.port = int(wait_for("the daemon to listen", self._announced_port)[1])
        except BaseException:
            self.process.kill()
            raise

    def _announced_port(self):
        ended = self.process.poll() is not None
        log = Path(self.log.name).read_text(errors="replace")
        if ended:
            raise RuntimeError(f"{self.process.args[0]} did not start:\n{log}")
        return re.search(r"listening on http://127\.0\.0\.1:(\d+)\s", log)

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.process.terminate()
        try:
            self.process.wait(PATIENCE_S)
        finally:
            self.process.kill()
            self.log.close()

    def send(self, method, path, query=None, body=None, headers=None):
        self.requests.add((method, path))
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)
        connection.request(method, f"{path}?{urlencode(query)}" if query else path, body, headers or {})
        return connection

    def begin(self, *request, **parts):
        """The response, with its body still to be read."""
        return self.send(*request, **parts).getresponse()

    def ask(self, *request, **parts):
        return finish(self.begin(*request, **parts))

    def ended_job(self, path):
        def answer_if_ended():
            answer = self.ask("GET", path)
            return answer.json().get("state") not in ("queued", "running") and answer
        return wait_for(f"the end of {path}", answer_if_ended)

    def job_in_state(self, path, state):
        wait_for(f"{path} to be {state}", lambda: self.ask("GET", path).json()["state"] == state)

    def worker(self):
        children = subprocess.check_output(["pgrep", "-P", str(self.process.pid), "-x", "phosphor-worker"])
        return int(children)

    @contextlib.contextmanager
    def doomed(self):
        """Freezes the worker and gives its id. When the block ends, it and the daemon get SIGKILL."""
        worker = self.worker()
        freeze(worker)
        try:
            yield worker
        finally:
            freeze(self.process.pid)  # so that it cannot learn of the worker's death
            os.kill(worker, signal.SIGKILL)
            self.process.kill()
            self.process.wait()


def finish(response):
    with response:
        return Answer(response.status, response.headers, response.read())


def freeze(process):
    os.kill(process, signal.SIGSTOP)
    wait_for("a process to stop", lambda: Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] in "TZ")


def thaw(process):
    os.kill(process, signal.SIGCONT)
