"""Validates $URL/openapi.json, then calls every operation and holds each answer to the document."""

import base64
import http.client
import io
import json
import os
import sys
import urllib.parse
import wave

import jsonschema
from openapi_spec_validator import OpenAPIV31SpecValidator

# Headers of HTTP itself, and those that only tell a browser or a proxy how to behave.
PLUMBING = {
    "cache-control", "connection", "content-length", "content-security-policy", "content-type", "date",
    "referrer-policy", "transfer-encoding", "x-accel-buffering", "x-content-type-options",
}
PCM = "encoding=u8&rate=600&width=16&height=16"
SAMPLES = bytes(range(200))


def ask(method, path, body=None, headers=None):
    connection = http.client.HTTPConnection(urllib.parse.urlsplit(os.environ["URL"]).netloc, timeout=60)
    connection.request(method, path, body, headers or {})
    return connection.getresponse()


document = json.load(ask("GET", "/openapi.json"))
uncalled = {(method, path) for path, item in document["paths"].items() for method in item if method != "parameters"}


def resolved(part):
    if "$ref" not in part:
        return part
    _, _, section, name = part["$ref"].split("/")
    return document["components"][section][name]


def check_json(value, schema):
    jsonschema.validate(value, {**schema, "components": document["components"]})
    named = resolved(schema).get("properties")
    assert not named or set(value) <= set(named), f"undocumented members: {set(value) - set(named)}"


def call(method, pattern, status, query="", body=None, headers=None, endless=False, **holes):
    """Returns the answer's JSON, if that is what it is."""
    what = f"{method} {pattern} {status}"
    operation = document["paths"][pattern][method.lower()]
    uncalled.discard((method.lower(), pattern))
    parameters = {resolved(parameter)["name"] for parameter in operation.get("parameters", [])}
    assert set(urllib.parse.parse_qs(query)) <= parameters, f"{what}: undocumented parameters"
    if isinstance(body, dict):
        check_json(body, resolved(operation["requestBody"])["content"]["application/json"]["schema"])
        body, headers = json.dumps(body), {"Content-Type": "application/json"}

    answer = ask(method, f"{pattern.format(**holes)}?{query}", body, headers)
    content = b"" if endless else answer.read()
    assert answer.status == status, f"{what}: got {answer.status} {content}"
    promise = resolved(operation["responses"][str(status)])
    strangers = {name.lower() for name in answer.headers} - PLUMBING - {n.lower() for n in promise.get("headers", [])}
    assert not strangers, f"{what}: undocumented headers {strangers}"
    if not content and not endless:
        return None
    schema = promise["content"][answer.headers.get_content_type()]["schema"]
    if not answer.headers.get_content_type().endswith("json"):
        return None
    check_json(json.loads(content), schema)
    return json.loads(content)


def holes_of_share(path, first, **holes):
    """The two parts of a job's or a scope's share."""
    share = json.load(ask("GET", path.format(**holes)))["share"]
    return dict(zip([first, "signature"], share.split("/")[-2:]))


def try_server():
    for method in "GET", "HEAD":
        for path in "/", "/healthz", "/metrics", "/openapi.json", "/v1/info":
            call(method, path, 200)
        call(method, "/page/{file}", 200, file="main.js")
        call(method, "/page/{folder}/{file}", 200, folder="formulas", file="dusk.txt")
    call("POST", "/v1/settings", 200, "channels=1", {"preset": "podcast", "title": "Talk"})
    call("POST", "/v1/settings", 400, "sigma=-1")
    call("GET", "/page/{file}", 404, file="nothing.js")
    call("GET", "/v1/info", 403, headers={"Origin": "http://elsewhere.example"})


def silent_wav():
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, 8000, 0, "NONE", ""))
        writer.writeframes(bytes(1600))
    return file.getvalue()


def try_renders():
    call("PUT", "/v1/render", 200, PCM, SAMPLES)
    call("POST", "/v1/render", 200, body={
        "audio": {"samples": [[0, 1], [1, 0]], "rate": 60}, "settings": {"format": "png", "fps": "30000/1001"}})
    stem = {"name": "bass.wav", "data": base64.b64encode(silent_wav()).decode()}
    call("POST", "/v1/render", 200, body={"files": {"stem": [stem, stem]}, "settings": {"format": "png"}})
    call("POST", "/v1/render", 400, "sigma=-1", SAMPLES)
    call("POST", "/v1/render", 403, body={"audio_url": os.environ["URL"]})
    call("POST", "/v1/render", 415, body=SAMPLES)


def try_jobs():
    call("PUT", "/v1/jobs", 200, "scene=isodynamic&width=16&height=16", headers={"Accept": "text/event-stream"})
    job = {"id": call("POST", "/v1/jobs", 202, f"{PCM}&name=a&metadata=b", SAMPLES)["id"]}
    call("GET", "/v1/jobs/{id}/events", 200, **job)
    for method in "GET", "HEAD":
        call(method, "/v1/jobs", 200, "limit=2&state=done&named=a")
        call(method, "/v1/jobs/{id}", 200, **job)
        call(method, "/v1/jobs/{id}/frames/{n}.png", 200, n=0, **job)
        call(method, "/v1/jobs/{id}/result", 200, **job)
        call(method, "/v1/shared/jobs/{id}/{signature}", 200, **holes_of_share("/v1/jobs/{id}", "id", **job))
    call("GET", "/v1/jobs/{id}/result", 206, headers={"Range": "bytes=0-9"}, **job)
    call("GET", "/v1/jobs/{id}/result", 304, headers={"If-None-Match": "*"}, **job)
    call("GET", "/v1/jobs/{id}/result", 412, headers={"If-Match": '"other"'}, **job)
    call("GET", "/v1/jobs/{id}/result", 416, headers={"Range": "bytes=99999999-"}, **job)
    call("DELETE", "/v1/jobs/{id}", 204, **job)
    call("GET", "/v1/jobs/{id}", 404, **job)


def try_scopes():
    scope = {"id": call("POST", "/v1/scopes", 201, PCM)["id"]}
    call("GET", "/v1/scopes/{id}/frame.png", 409, **scope)
    call("PATCH", "/v1/scopes/{id}", 200, body={"color": "ffb000", "glow": None}, **scope)
    call("PUT", "/v1/scopes/{id}/pcm", 200, body=SAMPLES, **scope)
    call("GET", "/v1/scopes/{id}/stream", 200, endless=True, **scope)
    call("GET", "/v1/shared/scopes/{share}/{signature}", 200, endless=True,
         **holes_of_share("/v1/scopes/{id}", "share", **scope))
    call("GET", "/v1/scopes/{id}/stream", 200, "format=rgb", endless=True, **scope)
    call("POST", "/v1/scopes/{id}/pcm", 200, "end=true", SAMPLES, {"Accept": "application/x-tar"}, **scope)
    for method in "GET", "HEAD":
        call(method, "/v1/scopes/{id}/frame.png", 200, **scope)
        call(method, "/v1/scopes/{id}", 200, **scope)
    call("DELETE", "/v1/scopes/{id}", 204, **scope)

    call("PUT", "/v1/scopes/{id}", 400, PCM, id="No.name")
    call("PUT", "/v1/scopes/{id}", 201, PCM, id="main")
    call("PUT", "/v1/scopes/{id}", 200, PCM, {"paced": True}, id="main")
    for stream in "mjpeg", "ts":
        call("GET", "/v1/scopes/{id}/stream", 200, f"format={stream}", endless=True, id="main")
    for method in "GET", "HEAD":
        call(method, "/v1/scopes", 200)
        call(method, "/v1/scopes/{id}/view", 200, id="main")
        call(method, "/v1/shared/scopes/{share}/{signature}/view", 200,
             **holes_of_share("/v1/scopes/{id}", "share", id="main"))
    call("DELETE", "/v1/scopes/{id}", 204, id="main")


def try_farm():
    """A client has none of a node's signed links."""
    for method in "GET", "HEAD":
        call(method, "/v1/farm", 200 if "--farm" in sys.argv else 404)
    link = {"id": "1", "signature": "forged"}
    for method in "POST", "PUT":
        call(method, "/v1/farm/pieces/{id}/{signature}", 404, **link)
    call("GET", "/v1/farm/jobs/{id}/files/{file}/{signature}", 404, file="audio", **link)


OpenAPIV31SpecValidator(document).validate()
try_server()
try_renders()
try_jobs()
try_scopes()
try_farm()
assert not uncalled, f"no call tries {sorted(uncalled)}"
print("The OpenAPI document is valid, and every operation answers as it says.")
