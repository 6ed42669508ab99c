"""Holds a build to the two promises, against each release of releases.txt.

1. A program written against a release keeps working: both are sent the same requests.
2. What was stored with a release opens whole: both open copies of a state folder that the release made.

Usage: release_test.py PHOSPHORD
"""
import re
import shutil
import sys
import tempfile
from pathlib import Path

import builds
import compare
import replay_commands
import replay_renders
import replay_routes
import stored
from corrections import CORRECTED_RESULTS
from daemon import Daemon
from session import Session


class Release:
    def __init__(self, commit, scratch):
        folder = builds.built_release(commit)
        self.commit = commit
        self.program = folder / "phosphord"
        self.script = folder / "phosphor-render"
        with Daemon(self.program, scratch / "described") as daemon:
            self.info = daemon.ask("GET", "/v1/info").json()
            self.operations = replay_routes.operations(daemon.ask("GET", "/openapi.json").json())


def replay(session):
    # The limits that would otherwise follow from this machine are named.
    with session.start("--max-memory", "2GiB", "--max-state", "1GiB"):
        replay_routes.descriptions(session)
        replay_renders.settings(session)
        replay_renders.bodies(session)
        replay_renders.errors(session)
        replay_routes.jobs(session)
        replay_routes.scopes(session)
    replay_routes.unfinished_jobs(session)
    replay_commands.flags(session)
    replay_commands.script(session)


def missed_operations(release, requests):
    sent = [f"{method} {path}" for method, path in requests]
    return [operation for operation in release.operations
            if not any(re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", operation), request) for request in sent)]


def differences(old, new, converse):
    """Has the same conversation with both builds. What was seen before the new one broke it off still counts."""
    converse(old)
    found = []
    try:
        converse(new)
    except Exception as error:
        found.append((f"after {next(reversed(new.record), 'the start')}", f"cannot go on: {error!r}"))
    return [(f"{label}: {place}", fault) for label, answer in new.record.items()
            for place, fault in compare.differences(old.record[label], answer)] + found


def uncorrected(commit, found):
    rows = {place: re.compile(".*".join(map(re.escape, place.split("*"))))
            for release, place, _reason in CORRECTED_RESULTS if release == commit}
    idle = [(place, "this row of corrections.py excuses nothing") for place, pattern in rows.items()
            if not any(pattern.fullmatch(where) for where, _ in found)]
    return [(where, fault) for where, fault in found if not any(row.fullmatch(where) for row in rows.values())] + idle


def programs_keep_working(release, old, new):
    found = uncorrected(release.commit, differences(old, new, replay))
    return found + [(operation, "is never requested") for operation in missed_operations(release, old.requests())]


def stored_jobs_open(release, old, new):
    original = old.scratch / "stored"
    jobs = stored.make_state_folder(release, original)

    def open_a_copy(session):
        copy = shutil.copytree(original, tempfile.mkdtemp(dir=session.scratch), dirs_exist_ok=True)
        stored.open_state_folder(session, copy, jobs)

    return differences(old, new, open_a_copy)


def main(program):
    failed = False
    for commit in builds.listed_releases():
        with tempfile.TemporaryDirectory() as folder:
            scratch = Path(folder)
            release = Release(commit, scratch)
            for promise in (programs_keep_working, stored_jobs_open):
                old, new = Session(release.program, release, scratch), Session(program, release, scratch)
                found = promise(release, old, new)
                for place, fault in found:
                    print(f"  {place} -> {fault}")
                print(f"Release {commit}, {promise.__name__.replace('_', ' ')}: "
                      f"{len(new.record)} answers compared, {len(found)} faults", flush=True)
                failed = failed or bool(found)
    return int(failed)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]).resolve()))
