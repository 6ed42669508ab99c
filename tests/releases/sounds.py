"""The audio that is sent: a figure that wanders, so that no two frames look alike."""
import functools
import io
import subprocess
import tempfile
import wave

import numpy as np

RATE = 16000
RAW = {"encoding": "s16le", "rate": RATE, "channels": 2}
SMALL = {"width": 96, "height": 64}
ENCODINGS = ["u8", "s8"] + [kind + order for kind in ("s16", "s24", "s32", "f32", "f64") for order in ("le", "be")]


def samples(seconds=0.1, channels=2):
    time = np.arange(round(seconds * RATE))[:, None] / RATE
    channel = np.arange(channels)
    return 0.4 * np.sin(2 * np.pi * (220 + 111 * channel) * time) + 0.4 * np.sin(2 * np.pi * 5.3 * time + 2 * channel)


def pcm(seconds=0.1, channels=2, encoding="s16le"):
    values = samples(seconds, channels)
    bits = int(encoding[1:3])
    order = ">" if encoding.endswith("be") else "<"
    if encoding[0] == "f":
        return values.astype(f"{order}f{bits // 8}").tobytes()
    whole = ((values + (encoding[0] == "u")) * 2 ** (bits - 1)).astype("<i8")
    low_bytes = whole.reshape(-1, 1).view("u1")[:, :bits // 8]
    return (low_bytes[:, ::-1] if order == ">" else low_bytes).tobytes()


def wav(seconds=0.1, channels=2):
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((channels, 2, RATE, 0, "NONE", ""))
        writer.writeframes(pcm(seconds, channels))
    return file.getvalue()


@functools.cache
def encoded(ending, seconds=0.1):
    with tempfile.NamedTemporaryFile(suffix="." + ending) as file:
        subprocess.run(["ffmpeg", "-v", "error", "-y", "-i", "-", file.name], input=wav(seconds), check=True)
        return file.read()
