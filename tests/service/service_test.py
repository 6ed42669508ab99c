"""service_test.py PHOSPHORD MINIO

A job as a service would send it, against real counterparts on loopback: audio from an S3 server and the video back
to it, by URLs that boto3 has presigned and over TLS, and a webhook that the Standard Webhooks library verifies."""

import base64
import contextlib
import http.server
import json
import os
import pathlib
import queue
import re
import secrets
import socket
import subprocess
import sys
import tempfile
import threading
import time

import boto3
import botocore.config
import requests
import standardwebhooks

PATIENCE_S = 120
SONG = "in/Tänze + mehr (live).flac"
TOKEN = secrets.token_hex()
SECRET = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
SETTINGS = {"format": "mp4", "width": 320, "height": 180, "fps": 30}

os.environ.update(no_proxy="127.0.0.1", AWS_EC2_METADATA_DISABLED="true")
os.environ.pop("SSL_CERT_FILE", None)


def wait_for(find):
    deadline = time.monotonic() + PATIENCE_S
    while True:
        with contextlib.suppress(requests.ConnectionError):
            if found := find():
                return found
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)


@contextlib.contextmanager
def running(command, log, **environment):
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, env=os.environ | environment)
    try:
        yield
    except BaseException:
        print(log.read_text()[-3000:], file=sys.stderr)
        raise
    finally:
        process.kill()
        process.wait()


@contextlib.contextmanager
def s3_server(folder):
    """Gives a client, for a bucket named media."""
    certificate = str(folder / "public.crt")
    subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test", "-addext",
                    "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", folder / "private.key"],
                   check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as spare:
        address = f"127.0.0.1:{spare.getsockname()[1]}"
    user, password = secrets.token_hex(8), secrets.token_hex(16)
    with running([sys.argv[2], "server", "--address", address, "--certs-dir", folder, folder / "s3"], folder / "s3.log",
                 MINIO_ROOT_USER=user, MINIO_ROOT_PASSWORD=password, MINIO_UPDATE="off", MINIO_BROWSER="off"):
        wait_for(lambda: requests.get(f"https://{address}/minio/health/cluster", verify=certificate).ok)
        s3 = boto3.client("s3", "us-east-1", endpoint_url=f"https://{address}", verify=certificate,
                          aws_access_key_id=user, aws_secret_access_key=password,
                          config=botocore.config.Config(signature_version="s3v4"))
        s3.create_bucket(Bucket="media")
        yield s3


class Receiver(http.server.BaseHTTPRequestHandler):
    """Answers with the statuses in `refusals` first."""
    hooks = queue.Queue()
    refusals = []

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(self.refusals.pop() if self.refusals else 204)
        self.end_headers()
        self.hooks.put((body, dict(self.headers)))

    def log_message(self, *_):
        pass


def next_hook():
    body, headers = Receiver.hooks.get(timeout=PATIENCE_S)
    with contextlib.suppress(standardwebhooks.WebhookVerificationError):
        standardwebhooks.Webhook(SECRET).verify(body + b" ", headers)
        raise AssertionError("an altered body passes too")
    return standardwebhooks.Webhook(SECRET).verify(body, headers), headers


class Scene:
    def __init__(self, folder, s3):
        self.folder, self.s3 = folder, s3
        receiver = http.server.HTTPServer(("127.0.0.1", 0), Receiver)
        threading.Thread(target=receiver.serve_forever, daemon=True).start()
        self.hook = f"http://127.0.0.1:{receiver.server_port}/hooks/"
        (folder / "tenants").write_text(f"studio {TOKEN} {SECRET}\n")
        subprocess.run(["ffmpeg", "-v", "error", "-f", "lavfi", "-i", "aevalsrc=sin(440*PI*t)|cos(661*PI*t):d=3",
                        folder / "song.flac"], check=True)
        s3.upload_file(str(folder / "song.flac"), "media", SONG)

    @contextlib.contextmanager
    def daemon(self, trusts_s3=True):
        """It ends as in a crash."""
        log = self.folder / "log"
        trust = {"SSL_CERT_FILE": str(self.folder / "public.crt")} if trusts_s3 else {}
        with running([sys.argv[1], "--listen", "127.0.0.1:0", "--state-dir", self.folder / "state", "--tenants-file",
                      self.folder / "tenants", "--allow-url", f"{self.s3.meta.endpoint_url}/media/,{self.hook}"],
                     log, **trust):
            self.url = wait_for(lambda: re.search(r"listening on (\S+)\n", log.read_text()))[1]
            yield
        assert "X-Amz" not in log.read_text(), "a URL's query is in the log"

    def presign(self, action, key, **more):
        return self.s3.generate_presigned_url(action, {"Bucket": "media", "Key": key, **more})

    def submit(self, **urls):
        body = {"audio_url": self.presign("get_object", SONG), "webhook_url": self.hook, "metadata": "order 7",
                "settings": SETTINGS, **urls}
        answer = requests.post(f"{self.url}/v1/jobs", json=body, headers={"Authorization": f"Bearer {TOKEN}"})
        assert answer.status_code == 202, answer.text
        return answer.json()


def a_video_goes_to_s3_and_its_webhook_outlives_a_crash(scene):
    Receiver.refusals.append(503)
    with scene.daemon():
        job = scene.submit(result_url=scene.presign("put_object", "out/a b.mp4", ContentType="video/mp4"))
        _, first = next_hook()
        stored = scene.s3.get_object(Bucket="media", Key="out/a b.mp4")
    with scene.daemon():
        news, second = next_hook()
        video = requests.get(scene.url + job["share"]).content
    assert second["webhook-id"] == first["webhook-id"]
    assert news["type"] == "job.done"
    assert [news["data"][name] for name in ("id", "name", "tenant", "metadata", "frames")] == [
        job["id"], SONG.removeprefix("in/"), "studio", "order 7", 90]
    assert stored["ContentType"] == "video/mp4" and stored["Body"].read() == video
    (scene.folder / "a.mp4").write_bytes(video)
    streams = json.loads(subprocess.check_output(
        ["ffprobe", "-v", "error", "-count_frames", "-show_streams", "-of", "json", scene.folder / "a.mp4"]))["streams"]
    assert [stream["codec_name"] for stream in streams] == ["h264", "aac"] and streams[0]["nb_read_frames"] == "90"


def assert_fails(job, field, words):
    while (news := next_hook()[0])["data"]["id"] != job["id"]:
        pass  # after a crash, an earlier one may come again
    error = news["data"]["error"]
    assert news["type"] == "job.failed" and error["field"] == field and words in error["detail"], error
    assert "X-Amz" not in json.dumps(news)


def refusals_of_s3_are_named(scene):
    with scene.daemon():
        job = scene.submit(audio_url=scene.presign("get_object", "in/missing.wav"))
        assert_fails(job, "audio_url", "404 NoSuchKey")
        job = scene.submit(result_url=scene.presign("put_object", "out/b.mp4", ContentType="audio/wav"))
        assert_fails(job, "result_url", "403 SignatureDoesNotMatch")


def an_unknown_certificate_is_refused(scene):
    with scene.daemon(trusts_s3=False):
        job = scene.submit()
        assert_fails(job, "audio_url", "certificate")


with tempfile.TemporaryDirectory() as name, s3_server(pathlib.Path(name)) as client:
    shared = Scene(pathlib.Path(name), client)
    a_video_goes_to_s3_and_its_webhook_outlives_a_crash(shared)
    refusals_of_s3_are_named(shared)
    an_unknown_certificate_is_refused(shared)
print("Audio came from S3 and the video went back, and the Standard Webhooks library took every webhook.")
