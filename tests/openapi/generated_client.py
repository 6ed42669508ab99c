"""Generates a client from $URL/openapi.json, and renders, submits a job and downloads it through that."""

import base64
import importlib
import io
import os
import pathlib
import subprocess
import sys
import tarfile
import tempfile
import time
import urllib.request
import wave

URL = os.environ["URL"]
SMALL = {"width": 32, "height": 32}


def generate(folder):
    document = folder / "openapi.json"
    document.write_bytes(urllib.request.urlopen(f"{URL}/openapi.json").read())
    # The generator knows no media type for bytes but one, and its formatter is not needed.
    config = folder / "config.json"
    config.write_text('{"content_type_overrides": {"image/png": "application/octet-stream"}, "post_hooks": []}')
    subprocess.run([pathlib.Path(sys.executable).with_name("openapi-python-client"), "generate", "--fail-on-warning",
                    "--meta", "none", "--path", document, "--config", config, "--output-path", folder / "generated"],
                   check=True)
    sys.path.insert(0, str(folder))


def part(name):
    return importlib.import_module(f"generated.{name}")


def wav():
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((2, 1, 6000, 0, "NONE", ""))
        writer.writeframes(bytes(range(200)) * 6)
    return file.getvalue()


def frames_of(answer):
    assert answer.status_code == 200, answer.content
    with tarfile.open(fileobj=io.BytesIO(answer.content)) as tar:
        return [tar.extractfile(member).read() for member in tar]


def bodies():
    models, File = part("models"), part("types").File
    return [File(io.BytesIO(wav())),
            models.FormBody(audio=File(io.BytesIO(wav()), "a.wav"), fps=60, glow=0.0),
            models.JsonBody(audio=models.JsonData(data=base64.b64encode(wav()).decode()))]


def try_client():
    client = part("client").Client(URL)
    renders = [frames_of(part("api.renders.render").sync_detailed(client=client, body=body, glow=0, **SMALL))
               for body in bodies()]
    assert len(renders[0]) == 6 and all(frames == renders[0] for frames in renders)

    for body in bodies():
        job = part("api.jobs.submit_job").sync(client=client, body=body, glow=0, **SMALL)
        deadline = time.monotonic() + 60
        while job.state != "done":
            assert job.state != "failed" and time.monotonic() < deadline, job
            time.sleep(0.05)
            job = part("api.jobs.get_job").sync(job.id, client=client)
        result = part("api.jobs.get_job_result").sync_detailed(job.id, client=client)
        assert frames_of(result) == renders[0] and result.parsed.payload.read() == result.content

    refusal = part("api.renders.render").sync(client=client, body=bodies()[0], sigma=-1)
    assert (refusal.status, refusal.field) == (400, "sigma"), refusal


with tempfile.TemporaryDirectory() as scratch:
    generate(pathlib.Path(scratch))
    try_client()
print("A generated client renders, submits a job and downloads it, with each of the three bodies.")
