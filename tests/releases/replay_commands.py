"""The release's flags and variables, and its phosphor-render, with the build under test."""
import json
import re
import subprocess
import tempfile
from pathlib import Path

from daemon import PATIENCE_S, clean_environment
from replay_renders import JSON
from sounds import RAW, SMALL, pcm, wav

TOKEN = "a-token-for-the-release-test"
ORIGIN = "https://page.example"

# A value for each flag, other than its default where that shows.
FLAGS = {
    "device": "0", "ffmpeg": "ffmpeg", "allow-host": "scope.example,other.example", "allow-origin": ORIGIN,
    "keep": "0.5", "max-body": "64KiB", "max-json": "2e4", "max-json-values": "100", "max-audio-seconds": "1",
    "max-channels": "4", "max-rate": "48000", "max-frame-work": "1e9", "max-result-pixels": "1e6",
    "max-waiting-jobs": "5", "max-running-jobs": "1", "max-memory": "1GiB", "max-gpu-memory": "500MB",
    "max-state": "64M", "max-ffmpeg": "2", "ffmpeg-timeout": "300", "max-scopes": "1", "scope-timeout": "300",
    "client-timeout": "200", "worker-timeout": "200",
}
TRIED_APART = {"listen", "state-dir", "backend", "threads", "token-file", "no-auth", "help", "version"}


def run(*command, **variables):
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S,
                          env=clean_environment(**variables))


def flags_in_help(program):
    return sorted(re.findall(r"^ +--([a-z-]+)", run(program, "--help").stdout, re.M))


def guards(session, how):
    token = {"Authorization": f"Bearer {TOKEN}"}

    def ask(label, status, method, path, query=None, body=None, headers=None):
        session.ask(f"{label}, by {how}", status, method, path, query, body, {**token, **(headers or {})})

    answer = session.daemon.ask("GET", "/v1/info", headers=token)
    session.note(f"limits, by {how}", answer.json()["limits"])
    session.ask(f"no token, by {how}", 401, "GET", "/v1/jobs")
    ask("an allowed host", 200, "GET", "/v1/jobs", headers={"Host": "other.example"})
    ask("an allowed origin", 200, "GET", "/v1/jobs", headers={"Origin": ORIGIN})
    ask("a preflight", 204, "OPTIONS", "/v1/jobs", headers={"Origin": ORIGIN, "Access-Control-Request-Method": "PUT"})
    ask("a foreign origin", 403, "POST", "/v1/render", SMALL, wav(), {"Origin": "https://foreign.example"})
    ask("too long a body", 413, "POST", "/v1/render", SMALL, None, {"Content-Length": "70000"})
    ask("too many JSON values", 413, "POST", "/v1/render", SMALL,
        json.dumps({"audio": {"samples": [0] * 200, "rate": 8000}}), JSON)
    ask("too long audio", 413, "POST", "/v1/render", {**SMALL, **RAW, "rate": 1000}, pcm())
    ask("too many channels", 413, "POST", "/v1/render", SMALL, wav(channels=5))
    ask("too many pixels", 413, "POST", "/v1/render", None, wav())
    ask("the only scope", 201, "POST", "/v1/scopes", {**SMALL, **RAW})
    ask("one scope too many", 429, "POST", "/v1/scopes", {**SMALL, **RAW})


def flags(session):
    known = flags_in_help(session.release.program)
    untried = set(known) - set(FLAGS) - TRIED_APART
    assert known and not untried, f"the release's flags {untried} need rows in FLAGS"
    session.note("flags in --help", flags_in_help(session.program))
    session.note("exit statuses", {flag: run(session.program, flag).returncode
                                   for flag in ("--help", "--version", "--no-such-flag")})
    token_file = session.scratch / "token"
    token_file.write_text(TOKEN + "\n")
    chosen = {name: value for name, value in FLAGS.items() if name in known}
    with session.start("--token-file", token_file, *(word for name in chosen for word in (f"--{name}", chosen[name]))):
        guards(session, "flags")
    variables = {"PHOSPHORD_" + name.upper().replace("-", "_"): value for name, value in chosen.items()}
    with session.start(variables={**variables, "PHOSPHORD_TOKEN": TOKEN}):
        guards(session, "variables")
    with session.start("--no-auth"):
        session.ask("--no-auth", 200, "GET", "/v1/jobs")


def script(session):
    folder = Path(tempfile.mkdtemp(dir=session.scratch))
    (folder / "in.wav").write_bytes(wav())
    with session.start(variables={"PHOSPHORD_TOKEN": TOKEN}) as daemon:
        def render(out, *settings):
            return run("sh", session.release.script, folder / "in.wav", folder / out, "width=96", "height=64",
                       *settings, PHOSPHORD_URL=f"http://127.0.0.1:{daemon.port}", PHOSPHORD_TOKEN=TOKEN)

        for out, kind in (("out.tar", "application/x-tar"), ("out.png", "image/png"), ("out.mp4", "video/mp4")):
            ended = render(out, "color=#ffb000")
            if ended.returncode:
                raise RuntimeError(f"phosphor-render could not make {out}: {ended.stderr}")
            session.note_file(f"phosphor-render's {out}", kind, (folder / out).read_bytes())
        refused = render("refused.tar", "sigma=-1")
        left = daemon.ask("GET", "/v1/jobs", headers={"Authorization": f"Bearer {TOKEN}"}).json()["jobs"]
        session.note("phosphor-render's ending", {"status": refused.returncode, "jobs_left": len(left),
                                                  "names_the_cause": "sigma" in refused.stderr})
