"""Requests to jobs, live scopes, and the routes that describe the daemon."""
import json
import re
from dataclasses import replace

from daemon import finish
from replay_renders import FORM, JSON, form
from session import at_any_moment, with_json
from sounds import RAW, SMALL, pcm, wav


def get_and_head(session, label, path):
    session.ask(f"HEAD of {label}", 200, "HEAD", path)
    return session.ask(label, 200, "GET", path)


def operations(openapi):
    """For each "METHOD path", the statuses that it is said to give."""
    return {f"{method.upper()} {path}": sorted(operation["responses"])
            for path, item in openapi["paths"].items() for method, operation in item.items() if method != "parameters"}


def descriptions(session):
    get_and_head(session, "info", "/v1/info")
    get_and_head(session, "health", "/healthz")
    for label, path in (("the page", "/"), ("a file of the page", "/page/icon.svg")):
        answer = get_and_head(session, label, path)
        session.record[label] = with_json(answer, {"has_a_body": bool(answer.body)})
    answer = get_and_head(session, "OpenAPI", "/openapi.json")
    session.record["OpenAPI"] = with_json(answer, operations(answer.json()))
    answer = session.daemon.ask("GET", "/metrics")
    text = answer.body.decode()
    series = {re.sub(r'(version|le)="[^"]*"', r"\1", name): True for name in re.findall(r"^(\w\S*) ", text, re.M)}
    session.note("metrics", with_json(answer, {"types": dict(re.findall(r"^# TYPE (\S+) (\S+)", text, re.M)),
                                               "series": series}))


def submit(session, label, method, query, body, headers=None):
    answer = session.expect(label, 202, session.daemon.ask(method, "/v1/jobs", {**SMALL, **query}, body, headers))
    session.note(f"{label}, submitted", with_json(answer, at_any_moment(answer.json())))
    path = answer.headers["Location"]
    session.note(label, session.daemon.ended_job(path))
    return path


def last_event(answer):
    events = re.findall(r"^event: ?(.*)\ndata: ?(.*)\n\n", answer.body.decode(), re.M)
    name, job = events[-1]
    return with_json(answer, {"event": name, "job": {**json.loads(job), "eta_seconds": "any"},
                              "the_others_are_progress": all(name == "progress" for name, _ in events[:-1])})


def ranges(session, path):
    whole = session.daemon.ask("GET", path)
    size, tag = len(whole.body), whole.headers["ETag"]
    for label, (status, headers, first, end) in {
        "a range": (206, {"Range": "bytes=10-99"}, 10, 100),
        "an open range": (206, {"Range": "bytes=100-"}, 100, size),
        "the last bytes": (206, {"Range": "bytes=-50"}, size - 50, size),
        "two ranges": (200, {"Range": "bytes=0-1,5-6"}, 0, size),
        "If-Range that matches": (206, {"Range": "bytes=10-99", "If-Range": tag}, 10, 100),
        "If-Range that is stale": (200, {"Range": "bytes=10-99", "If-Range": '"stale"'}, 0, size),
        "If-None-Match": (304, {"If-None-Match": tag}, 0, 0),
    }.items():
        answer = session.expect(label, status, session.daemon.ask("GET", path, headers=headers))
        session.note(f"result with {label}", with_json(answer, {
            "right_bytes": answer.body == whole.body[first:end],
            "right_content_range": answer.headers["Content-Range"] == f"bytes {first}-{end - 1}/{size}"}))
    session.ask("result with a range past its end", 416, "GET", path, headers={"Range": f"bytes={size}-"})


def jobs(session):
    paths = {}
    for name in session.release.info["formats"]:
        paths[name] = submit(session, f"{name} job", "POST", {"format": name, "name": f"née {name}"}, wav())
        get_and_head(session, f"{name} job's result", paths[name] + "/result")
    job = paths["tar"]
    session.ask("HEAD of a job", 200, "HEAD", job)
    get_and_head(session, "a job's frame", job + "/frames/3.png")
    session.ask("a frame past a job's end", 404, "GET", job + "/frames/999.png")
    session.note("an ended job's events", last_event(session.daemon.ask("GET", job + "/events")))
    ranges(session, job + "/result")

    submit(session, "job by PUT, with a warning", "PUT", {**RAW, "sweep_ms": 5}, pcm())
    submit(session, "job from a form", "POST", {}, form(wav(), preset="radar"), FORM)
    submit(session, "job without audio", "POST", {}, json.dumps({"settings": {"scene": "isodynamic"}}), JSON)
    again = submit(session, "job from a job's settings", "POST", {},
                   form(wav(), **{name: str(value) for name, value in session.record["tar job"].json()
                                  ["settings"].items() if name in session.release.info["settings"]}), FORM)
    session.ask("result from a job's settings", 200, "GET", again + "/result")
    session.note("job submitted for its events", last_event(
        session.daemon.ask("POST", "/v1/jobs", SMALL, wav(), {"Accept": "text/event-stream"})))
    key = {"Idempotency-Key": "once"}
    first = submit(session, "job with a key", "POST", {}, wav(), key)
    second = submit(session, "job with the same key", "POST", {"glow": 1}, wav(0.2), key)
    session.note("one key gives one job", first == second)

    get_and_head(session, "list of jobs", "/v1/jobs")
    page = session.ask("first page of jobs", 200, "GET", "/v1/jobs", {"limit": 2, "state": "done"}).json()
    rest = session.ask("next page of jobs", 200, "GET", "/v1/jobs", {"after": page["next"]}).json()
    failed = session.ask("list of failed jobs", 200, "GET", "/v1/jobs", {"state": "failed"}).json()
    session.note("lengths of lists", {"first": len(page["jobs"]), "next": len(rest["jobs"]),
                                      "failed": len(failed["jobs"])})
    session.ask("list with a bad limit", 400, "GET", "/v1/jobs", {"limit": 0})
    session.ask("delete a job", 204, "DELETE", job)
    for part in ("", "/events", "/result", "/frames/0.png"):
        session.ask(f"a deleted job{part}", 404, "GET", job + part)


def unfinished_jobs(session):
    """With the worker frozen, the first job runs for ever and the second waits."""
    with session.start("--max-running-jobs", "1", "--max-waiting-jobs", "1", "--worker-timeout", "1000") as daemon, \
            daemon.doomed():
        running = daemon.ask("POST", "/v1/jobs", SMALL, wav()).headers["Location"]
        daemon.job_in_state(running, "running")
        waiting = session.ask("submit a job that waits", 202, "POST", "/v1/jobs", SMALL, wav()).headers["Location"]
        session.ask("one job too many", 429, "POST", "/v1/jobs", SMALL, wav())
        session.ask("a running job", 200, "GET", running)
        session.ask("a result too soon", 409, "GET", running + "/result")
        session.ask("a frame too soon", 409, "GET", running + "/frames/0.png")
        events = daemon.begin("GET", waiting + "/events")
        session.ask("cancel a job", 204, "DELETE", waiting)
        session.note("a cancelled job's events", last_event(finish(events)))


def note_stream(session, label, stream):
    """A viewer may skip frames, so only the last part of a stream is certain."""
    answer = finish(stream)
    boundary = answer.headers.get_boundary()
    parts = [part for part in answer.body.split(b"--" + boundary.encode()) if b"\r\n\r\n" in part]
    head, _, picture = parts[-1].partition(b"\r\n\r\n")
    session.note(label, with_json(answer, head.decode().split()))
    session.note_file(f"{label}, last part", "image/png", picture)


def scopes(session):
    daemon = session.daemon
    scope = session.ask("new scope", 201, "POST", "/v1/scopes", {**RAW, **SMALL, "name": "live"}).headers["Location"]
    audio = pcm(0.4)
    tar = {"Accept": "application/x-tar"}
    session.ask("scope's frame too soon", 409, "GET", scope + "/frame.png")
    session.ask("scope's samples", 200, "POST", scope + "/pcm", body=audio[:5001])
    session.ask("scope's samples by PUT, in chunks", 200, "PUT", scope + "/pcm", body=iter([audio[5001:9000]]))
    session.ask("scope's frame", 200, "GET", scope + "/frame.png")
    session.ask("patch", 200, "PATCH", scope, {"glow": 1}, json.dumps({"color": "ffb000", "tau_ms": 80}))
    session.ask("scope's tar", 200, "POST", scope + "/pcm", body=audio[9000:15000], headers=tar)
    session.ask("patch with null and a preset", 200, "PATCH", scope, body='{"color": null, "preset": "laser"}')
    session.ask("patch of the frame rate", 400, "PATCH", scope, body='{"fps": 30}')
    session.ask("scope's tar without a length", 411, "POST", scope + "/pcm", body=iter([b"1234"]), headers=tar)
    session.ask("scope", 200, "GET", scope)

    stream = daemon.begin("GET", scope + "/stream")
    bare_stream = daemon.begin("GET", scope + "/stream", {"format": "rgb"})
    session.ask("scope's end", 200, "POST", scope + "/pcm", {"end": "true"}, audio[15000:], tar)
    note_stream(session, "scope's stream", stream)
    bare = finish(bare_stream)
    session.note("scope's rgb stream", replace(bare, body=bare.body[-SMALL["width"] * SMALL["height"] * 3:]))
    session.ask("samples after the end", 409, "POST", scope + "/pcm", body=audio[:400])
    session.ask("delete a scope", 204, "DELETE", scope)
    session.ask("a deleted scope", 404, "GET", scope)
    session.ask("scope from a body", 201, "POST", "/v1/scopes", body=json.dumps({**RAW, **SMALL}), headers=JSON)
    session.ask("scope without a rate", 400, "POST", "/v1/scopes", {"encoding": "s16le"})
