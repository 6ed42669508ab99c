"""Runs the code of a page's section as it is printed, in a folder of its own. Only the ports are exchanged, for free
ones on loopback."""

import contextlib
import os
import pathlib
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time

import requests

ROOT = pathlib.Path(__file__).resolve().parents[2]
PATIENCE_S = 180
PORTS = re.compile(r"\b(8470|848\d|4222)\b")
RUNNERS = {"sh": ["bash", "-eu", "-o", "pipefail", "-c"], "python": [sys.executable, "-c"]}


def sections(page):
    """Gives each heading's blocks of code, as (language, text)."""
    parts = re.split(r"^## (.*)\n", (ROOT / page).read_text(), flags=re.M)
    return {heading: re.findall(r"^```(\w+)\n(.*?)^```", text, flags=re.M | re.S)
            for heading, text in zip(parts[1::2], parts[2::2])}


def wait_for(find):
    deadline = time.monotonic() + PATIENCE_S
    while True:
        with contextlib.suppress(requests.ConnectionError):
            if found := find():
                return found
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


class Kitchen:
    """Is the current folder until it is closed, which also ends whatever its code has left running."""

    def __init__(self, build):
        self.cleanup = contextlib.ExitStack()
        folder = self.cleanup.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        self.cleanup.callback(os.chdir, os.getcwd())
        os.chdir(folder)
        self.ports = {}
        address = f"127.0.0.1:{self.port('8470')}"
        self.url = f"http://{address}"
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("PHOSPHORD_")}
        self.environment.update(PATH=f"{build}:{os.environ['PATH']}:/usr/sbin", PHOSPHORD_LISTEN=address,
                                PHOSPHORD_URL=self.url, PHOSPHORD_STATE_DIR=f"{folder}/state")

    def close(self):
        self.cleanup.close()

    def port(self, printed):
        while printed not in self.ports:
            with socket.create_server(("127.0.0.1", 0)) as spare:
                if (port := str(spare.getsockname()[1])) not in self.ports.values():
                    self.ports[printed] = port
        return self.ports[printed]

    def start(self, language, code):
        code = PORTS.sub(lambda printed: self.port(printed[0]), code)
        with open("printed", "a") as printed, open("log", "a") as log:
            process = subprocess.Popen(RUNNERS[language] + [code], env=self.environment, stdin=subprocess.DEVNULL,
                                       stdout=printed, stderr=log, start_new_session=True)
        self.cleanup.callback(self.end, process)
        return process

    def run(self, language, code):
        status = self.start(language, code).wait(PATIENCE_S)
        assert status == 0, f"{code}\nexits with {status}:\n{pathlib.Path('log').read_text()[-3000:]}"

    def start_daemon(self):
        self.start("sh", "phosphord")
        wait_for(lambda: requests.get(f"{self.url}/healthz").ok)

    @staticmethod
    def end(process):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
