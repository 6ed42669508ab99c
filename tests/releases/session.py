"""One build's side of the comparison: what it was asked, and what it answered."""
import json
import tempfile
from dataclasses import replace
from http.client import HTTPMessage

from daemon import Answer, Daemon


class Session:
    def __init__(self, program, release, scratch):
        self.program = program
        self.release = release
        self.scratch = scratch
        self.record = {}
        self.daemons = []

    def start(self, *flags, state=None, variables=None):
        self.daemon = Daemon(self.program, state or tempfile.mkdtemp(dir=self.scratch), *flags, variables=variables)
        self.daemons.append(self.daemon)
        return self.daemon

    def note(self, label, observation):
        """Keeps an Answer, or any JSON value, to be compared."""
        assert label not in self.record, label
        self.record[label] = observation
        return observation

    def ask(self, label, status, *request, **parts):
        return self.note(label, self.expect(label, status, self.daemon.ask(*request, **parts)))

    def expect(self, label, status, answer):
        """Makes sure that a request tries in the release what it was written to try."""
        if self.program == self.release.program:
            assert answer.status == status, f"{label}: the release answers {answer.status} {answer.body[:300]}"
        return answer

    def note_file(self, label, kind, body):
        headers = HTTPMessage()
        headers["Content-Type"] = kind
        self.note(label, Answer(200, headers, body))

    def requests(self):
        return set().union(*(daemon.requests for daemon in self.daemons))


def with_json(answer, value):
    """The answer with a digest in place of its body. Its real media type is still compared."""
    headers = HTTPMessage()
    for name, text in answer.headers.items():
        headers["Real-Content-Type" if name.lower() == "content-type" else name] = text
    headers["Content-Type"] = "application/json"
    return replace(answer, headers=headers, body=json.dumps(value).encode())


def at_any_moment(job):
    """A job without the values that depend on how far it has come."""
    passing = ("state", "frames_done", "eta_seconds", "expires")
    return {name: "any" if name in passing else value for name, value in job.items()}
