"""A state folder as a release leaves it when it is killed, and what a build makes of it."""
import contextlib
import hashlib
import json
import sqlite3
import time

import compare
from daemon import Daemon, freeze, thaw, wait_for
from session import at_any_moment
from sounds import RAW, SMALL, encoded, pcm, wav

CHECKPOINTED_FORMATS = ("tar", "rgb")
CHECKPOINT_S = 0.5
BATCHES_AT_ONCE = 4  # the most that the daemon gives its worker, each of up to 256 frames
LONG = {"fps": 600, "duration": 1}  # more than a first frame and two batches
ROOMY = ("--max-ffmpeg", "32", "--worker-timeout", "1000")


def each_format(release, seconds):
    return {name: ({"format": name, "color": "ffb000", "tau_ms": 30}, wav(seconds)) for name in release.info["formats"]}


def each_kind(release, seconds):
    return {
        **each_format(release, seconds),
        "music": ({"preset": "music"}, wav(seconds)),
        "voice": ({"preset": "voice"}, wav(seconds, channels=1)),
        "raw PCM, with a warning": ({**RAW, "encoding": "s24be", "sweep_ms": 5}, pcm(seconds, encoding="s24be")),
        "MP3": ({}, encoded("mp3", seconds)),
    }


def submit(daemon, state, kinds, **settings):
    """A job's name is also its idempotency key, and begins with the state in which it is to be left."""
    paths = []
    for kind, (query, audio) in kinds.items():
        name = f"{state} {kind}"
        answer = daemon.ask("POST", "/v1/jobs", {**SMALL, **query, **settings, "name": name}, audio,
                            {"Idempotency-Key": name})
        assert answer.status == 202, f"{name}: {answer.body}"
        paths.append(answer.headers["Location"])
    return paths


def checkpoints(folder):
    with contextlib.closing(sqlite3.connect(f"file:{folder}/jobs.db?mode=ro", uri=True, timeout=60)) as database:
        return dict(database.execute("SELECT id, frames_done FROM jobs"))


def wait_for_queue(daemon, depth):
    line = f"\nphosphord_queue_depth {depth}\n".encode()
    wait_for(f"a queue of {depth}", lambda: line in daemon.ask("GET", "/metrics").body)


def run_part_way(daemon, worker, folder, kinds):
    """The daemon and its frozen worker take turns, so however slow this process is, a turn draws a few batches."""
    def turn():
        safe = checkpoints(folder)
        jobs = [daemon.ask("GET", path).json() for path in paths]
        ended = [job["name"] for job in jobs if job["expires"]]
        assert not ended, f"these jobs ended too soon: {ended}"
        framed = [job for job in jobs if job["settings"]["format"] in CHECKPOINTED_FORMATS]
        if all(job["state"] == "running" for job in jobs) and all(safe[job["id"]] for job in framed):
            return True
        if any(job["frames_done"] and not safe[job["id"]] for job in framed):
            return False  # a checkpoint is being written
        freeze(daemon.process.pid)
        thaw(worker)
        time.sleep(0.02)
        freeze(worker)
        thaw(daemon.process.pid)

    # Previews keep the worker's hands full until all jobs are in, or else the first job would get every batch.
    previews = [daemon.send("POST", "/v1/render", {**SMALL, "scene": "isodynamic"}) for _ in range(BATCHES_AT_ONCE)]
    wait_for_queue(daemon, len(previews))
    exposure_last = dict(sorted(kinds.items(), key=lambda kind: kind[0] == "png"))  # its first batch is a long one
    paths = submit(daemon, "running", exposure_last, **LONG)
    wait_for_queue(daemon, len(previews) + len(paths))
    time.sleep(CHECKPOINT_S + 0.1)  # from then on, a job's first frames make a checkpoint
    wait_for("a checkpoint of each job", turn)
    for preview in previews:
        preview.close()


def make_state_folder(release, folder):
    # Jobs fail when the daemon comes back with a limit that they are past.
    with Daemon(release.program, folder, *ROOMY) as daemon, daemon.doomed():
        failing = submit(daemon, "failed", each_format(release, 3))
    running = each_kind(release, 1)
    with Daemon(release.program, folder, *ROOMY, "--max-audio-seconds", "2",
                "--max-running-jobs", str(len(running))) as daemon:
        short = {**each_kind(release, 0.1), "isodynamic": ({"scene": "isodynamic"}, None)}
        for path in failing + submit(daemon, "done", short):
            daemon.ended_job(path)
        with daemon.doomed() as worker:
            run_part_way(daemon, worker, folder, running)
            submit(daemon, "queued", short)
            jobs = daemon.ask("GET", "/v1/jobs").json()["jobs"]
    for job in jobs:
        assert job["name"].startswith(job["state"]), f"the job '{job['name']}' was left {job['state']}"
    return jobs


def open_state_folder(session, folder, jobs):
    with session.start(*ROOMY, state=folder) as daemon:
        listed = daemon.ask("GET", "/v1/jobs").json()["jobs"]
        session.note("the list", " ".join(job["id"] for job in listed))
        for job in reversed(jobs):
            name, path = job["name"], f"/v1/jobs/{job['id']}"
            record = session.note(name, daemon.ended_job(path)).json()
            result = session.ask(f"{name}, result", 409 if job["state"] == "failed" else 200, "GET", path + "/result")
            again = daemon.ask("POST", "/v1/jobs", SMALL, wav(), {"Idempotency-Key": name})
            kept = {"created_at": record.get("created"), "job_of_its_key": again.headers["Location"]}
            if job["state"] in ("done", "failed"):
                kept["changes"] = json.dumps(list(compare.values(job, record, "job", free=())))
            else:
                kept["changes"] = json.dumps(list(compare.values(at_any_moment(job), at_any_moment(record), "job")))
            if job["state"] == "done":
                kept.update(sha256=hashlib.sha256(result.body).hexdigest(), etag=result.headers["ETag"])
            session.note(f"{name}, kept", kept)
            if job["settings"]["format"] == "tar" and job["state"] != "failed":
                for frame in (0, job["frames"] - 1):
                    session.ask(f"{name}, frame {frame}", 200, "GET", f"{path}/frames/{frame}.png")
