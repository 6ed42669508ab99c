"""Requests to /v1/render: every setting, body and format, and the usual errors."""
import base64
import json

import compare
from sounds import ENCODINGS, RATE, RAW, SMALL, encoded, pcm, samples, wav

JSON = {"Content-Type": "application/json"}
FORM = {"Content-Type": "multipart/form-data; boundary=cut-here"}

# Every choice and switch is tried by itself. Each other setting needs values here.
VALUES = {
    "width": [81], "height": [49], "fps": [25, "30000/1001", "59.94"], "start": [0.05, "0:00.03"],
    "duration": [0.05, 0], "color": ["ffb000", "#0af", "250,15,40"], "background": ["102030", "transparent"],
    "intensity": [0.3], "glow": [2], "sigma": [18], "pen_width": [20], "scatter": [15], "tau_ms": [0, 80],
    "seed": [7], "scale": [0.5], "offset_x": [0.3], "offset_y": [-0.3], "rotate": [30], "delay_ms": [1.5],
    "map": ["yx", "-y", "xyz", "xyrgb"], "z_min": [-0.5], "z_max": [0.4], "sweep_ms": [5], "trigger_level": [0.3],
    "triangle": ["0,0,2,0,0.5,1"], "span": [2], "tolerance": [0.5],
}

# What a setting needs beside it to have an effect.
ISODYNAMIC = {"scene": "isodynamic"}
CONTEXT = {
    "seed": {"scatter": 15}, "pen_width": {"sigma": 18}, "z_min": {"map": "xyz"}, "z_max": {"map": "xyz"},
    "sweep_ms": {"mode": "sweep"}, "trigger_level": {"mode": "sweep"}, "quality": {"format": "mp4"},
    "triangle": ISODYNAMIC, "span": ISODYNAMIC, "tolerance": ISODYNAMIC,
    "precision": {**ISODYNAMIC, "tolerance": 1e-20},
}
SAME_PICTURE = {"png", "quality"}


def form(audio, **fields):
    parts = [f'name="{name}"\r\n\r\n{value}'.encode() for name, value in fields.items()]
    parts.append(b'name="audio"; filename="figure.wav"\r\n\r\n' + audio)
    return b"".join(b"--cut-here\r\nContent-Disposition: form-data; " + part + b"\r\n"
                    for part in parts) + b"--cut-here--\r\n"


def other_values(name, setting):
    if setting["type"] == "boolean":
        return [json.dumps(not setting["default"])]
    if "choices" in setting:
        return [choice for choice in setting["choices"] if choice != setting["default"]]
    assert name in VALUES, f"the release has a setting {name}, which needs a row in VALUES"
    return VALUES[name]


def render_request(query):
    audio = None if query.get("scene") == "isodynamic" else wav(channels=5)
    return "POST", "/v1/render", {**SMALL, **query}, audio


def settings(session):
    for name, setting in session.release.info["settings"].items():
        context = CONTEXT.get(name, {})
        tried = [session.ask(f"render {name}={value}", 200, *render_request({**context, name: value}))
                 for value in other_values(name, setting)]
        if session.program == session.release.program and name not in SAME_PICTURE:
            plain = session.daemon.ask(*render_request(context))
            assert any(not place.startswith("headers") or place == "headers.content-type"
                       for answer in tried for place, _ in compare.answers(plain, answer)), \
                f"{name} changes no picture here, so it needs a row in CONTEXT"
    session.ask("render with the defaults", 200, "POST", "/v1/render", {"duration": 0}, wav())
    for label, query in {
        "an exposure": {"format": "png", "duration": 0.08},
        "rgba": {"format": "rgb", "background": "transparent"},
        "a transparent mov": {"format": "mov", "background": "transparent"},
        "a setting that does not apply": {"sweep_ms": 5},
        "a preset that is overridden": {"preset": "amber", "color": "00f"},
        "loosely written values": {"mode": " Sweep ", "swap": "1", "name": "any label"},
    }.items():
        session.ask(f"render {label}", 200, *render_request(query))


def bodies(session):
    def render(label, body, headers=None, method="POST", **query):
        session.ask(f"render {label}", 200, method, "/v1/render", {**SMALL, **query}, body, headers)

    def render_json(label, audio, **query):
        body = json.dumps({"audio": audio, "settings": {"color": "ffb000", "glow": 1, "swap": True}})
        render(f"JSON with {label}", body, JSON, **query)

    render("by PUT", wav(), method="PUT")
    render("in chunks", iter([wav()[:1001], wav()[1001:]]))
    render("mono", wav(channels=1))
    render("a file that ends early", wav()[:-2000])
    for ending in ("flac", "aiff", "mp3", "ogg", "opus", "m4a"):
        render(f"a file of {ending}", encoded(ending))
    for encoding in ENCODINGS:
        render(f"raw {encoding}", pcm(encoding=encoding), encoding=encoding, rate=RATE)
    render("samples that are not finite", pcm(encoding="f32le") + b"\xff" * 8, encoding="f32le", rate=RATE)
    render("a form", form(wav(), color="ffb000"), FORM)
    render("a form of raw PCM, under the query", form(pcm(), color="ffb000", **RAW), FORM, color="00f")
    render_json("a file", {"data": base64.encodebytes(wav()).decode()})
    render_json("a data URL, under the query", {"data": "data:audio/wav;base64," + base64.b64encode(wav()).decode()},
                glow=0)
    render_json("raw PCM", {"data": base64.b64encode(pcm()).decode(), **RAW})
    render_json("samples", {"samples": samples().tolist(), "rate": RATE})
    render_json("mono samples", {"samples": samples()[:, 0].tolist(), "rate": str(RATE)})


def errors(session):
    for path in ("/v1/render", "/v1/jobs"):
        for label, (status, query, body, headers) in {
            "a value out of range": (400, {"sigma": -1}, wav(), None),
            "an unknown setting": (400, {"no_such_setting": 1}, wav(), None),
            "an unknown format": (400, {"format": "no-such-format"}, wav(), None),
            "one name with two values": (400, [("glow", 1), ("glow", 2)], wav(), None),
            "a map of too many channels": (400, {"map": "xyz"}, wav(), None),
            "a start past the end": (400, {"start": 9}, wav(), None),
            "raw PCM without a rate": (400, {"encoding": "s16le"}, pcm(), None),
            "no body": (400, None, b"", None),
            "broken JSON": (400, None, b'{"audio": ', JSON),
            "an unknown member": (400, None, b'{"no_such_member": 1}', JSON),
            "a form that is cut off": (400, None, form(wav())[:-100], FORM),
            "text for audio": (415, None, b"This is not audio. " * 20, None),
        }.items():
            session.ask(f"{path} with {label}", status, "POST", path, query, body, headers)
    session.ask("an unknown route", 404, "GET", "/no/such/route")
    session.ask("a wrong method", 405, "DELETE", "/v1/render")
