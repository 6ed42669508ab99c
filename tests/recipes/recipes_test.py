"""recipes_test.py BUILD [ARGUMENTS OF unittest]

Runs each section of docs/recipes.md, and the README's lines, on the project's own audio, and looks at the results.
A section has the test of its name. For speed, the audio ends soon after the time at which a recipe starts."""

import http.server
import io
import json
import os
import pathlib
import queue
import re
import shutil
import subprocess
import sys
import threading
import unittest

import numpy as np
import requests
from PIL import Image

from kitchen import PATIENCE_S, ROOT, Kitchen, sections, wait_for

BUILD = pathlib.Path(sys.argv.pop(1)).resolve()
RECIPES = {"test_" + re.sub(r"\W+", "_", heading.lower()): blocks
           for heading, blocks in sections("docs/recipes.md").items()}
os.environ["no_proxy"] = "127.0.0.1,localhost"


def ffmpeg(arguments):
    return subprocess.run(["ffmpeg", "-v", "error", "-nostdin", *arguments.split()], check=True,
                          stdout=subprocess.PIPE).stdout


def record(signal, path, seconds, after=0, volume=1):
    """Writes one of the project's signals, behind `after` seconds of silence."""
    subprocess.run([BUILD / "signals", signal, "signal.wav", str(seconds)], check=True)
    ffmpeg(f"-i signal.wav -af adelay={after * 1000}:all=1,volume={volume} {path}")


def cover(url):
    formula = (ROOT / "docs/formulas/dusk.txt").read_text()
    answer = requests.post(f"{url}/v1/render", params={"scene": "formula", "formula": formula, "format": "jpg"})
    answer.raise_for_status()
    return answer.content


def frame(path, seconds=0):
    """As rows of RGBA."""
    seek = f"-ss {seconds}" if seconds else ""
    png = ffmpeg(f"{seek} -i {path} -frames:v 1 -pix_fmt rgba -c:v png -compression_level 1 -f image2pipe -")
    return np.asarray(Image.open(io.BytesIO(png))).astype(int)


def part(picture, left, top, width, height):
    rows, columns = picture.shape[:2]
    return picture[int(top * rows):int((top + height) * rows), int(left * columns):int((left + width) * columns)]


def share(picture, colour, within=60):
    """Of the pixels, how many are near an RGB colour."""
    return (abs(picture[..., :3] - colour).max(axis=2) <= within).mean()


def lit(picture):
    return (picture[..., :3].max(axis=2) > 128).mean()


def loudness(path, start=0, seconds=60):
    return np.frombuffer(ffmpeg(f"-ss {start} -t {seconds} -i {path} -ac 1 -f f32le -"), np.float32).std()


WHITE = (255, 255, 255)


class Storage(http.server.BaseHTTPRequestHandler):
    """Serves and takes the current folder's files, and passes webhooks on."""

    def do_GET(self):
        self.answer(self.file().read_bytes())

    def do_PUT(self):
        self.file().write_bytes(self.body())
        self.answer()

    def do_POST(self):
        self.server.webhooks.put((self.headers, json.loads(self.body())))
        self.answer()

    def file(self):
        return pathlib.Path(pathlib.Path(self.path.partition("?")[0]).name)

    def body(self):
        return self.rfile.read(int(self.headers["Content-Length"]))

    def answer(self, body=b""):
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Recipes(unittest.TestCase):
    def setUp(self):
        self.kitchen = Kitchen(BUILD)
        self.addCleanup(self.kitchen.close)

    def cook(self, blocks=None, with_daemon=True):
        if with_daemon:
            self.kitchen.start_daemon()
            pathlib.Path("cover.jpg").write_bytes(cover(self.kitchen.url))
        for language, code in blocks or RECIPES[self._testMethodName]:
            self.kitchen.run(language, code)
        self.assertEqual(re.findall("phosphor-render: warning.*", pathlib.Path("log").read_text()), [])

    def assert_video(self, path, size, fps, seconds, has_sound=True):
        probe = subprocess.run(["ffprobe", "-v", "error", "-count_packets", "-select_streams", "v", "-show_streams",
                                "-of", "json", path], check=True, stdout=subprocess.PIPE)
        video = json.loads(probe.stdout)["streams"][0]
        self.assertEqual((video["width"], video["height"], video["r_frame_rate"]), (*size, f"{fps}/1"))
        self.assertAlmostEqual(int(video["nb_read_packets"]) / fps, seconds, delta=0.07)  # an MP3 may be padded
        if has_sound:
            self.assertGreater(loudness(path), 0.01)

    def assert_cover(self, picture):
        """Its sky is dark blue."""
        red, green, blue = part(picture, 0, 0, 0.1, 0.05)[..., :3].mean(axis=(0, 1))
        self.assertGreater(blue, max(red, green) + 10)

    def test_each_recipe_has_a_test(self):
        self.assertEqual([name for name in RECIPES if not hasattr(self, name)], [])

    def test_the_readme(self):
        record("song", "song.mp3", 0.5)
        os.symlink(BUILD, "build")
        lines = re.findall(r"^(?:build/phosphor-render|curl) .*", (ROOT / "README.md").read_text(), flags=re.M)
        self.cook([("sh", line) for line in lines])
        for path in "song.mp4", "plain.mp4":
            self.assert_video(path, (1920, 1080), 60, 0.5)
        self.assert_cover(frame("song.mp4"))

    def test_a_track_for_youtube(self):
        record("song", "song.mp3", 2.5)
        self.cook()
        self.assert_video("youtube.mp4", (1920, 1080), 60, 2.5)
        middle = frame("youtube.mp4", 0.5)
        self.assert_cover(middle)
        self.assertGreater(lit(part(middle, 0.3, 0.1, 0.4, 0.6)), 0.01)
        self.assertGreater(share(part(middle, 0.3, 0.8, 0.4, 0.15), WHITE), 0.02)
        for seconds in 0, 2.45:
            self.assertLess(frame("youtube.mp4", seconds)[..., :3].max(), 40)
            self.assertLess(loudness("youtube.mp4", seconds, 0.04), loudness("song.mp3", seconds, 0.04) / 5)

    def test_a_story_or_a_reel(self):
        record("song", "song.mp3", 0.5, after=30)
        self.cook()
        self.assert_video("story.mp4", (1080, 1920), 30, 0.5)
        picture = frame("story.mp4", 0.3)
        self.assert_cover(picture)
        self.assertGreater(share(picture, WHITE), 0.001)
        self.assertEqual((lit(part(picture, 0, 0, 1, 0.11)), lit(part(picture, 0, 0.84, 1, 0.16))), (0, 0))

    def test_a_chiptune_grid(self):
        for signal, name in ("chip", "lead"), ("bass", "bass"), ("drums", "drums"):
            record(signal, f"{name}.wav", 0.5, volume=0.5)
        ffmpeg("-i lead.wav -i bass.wav -i drums.wav -filter_complex amerge=3 voices.wav")
        self.cook()
        self.assert_video("grid.mp4", (1920, 1080), 60, 0.5)
        self.assert_video("channels.mp4", (1280, 720), 60, 0.5)
        for path in "grid.mp4", "channels.mp4":
            picture = frame(path, 0.05)
            for row in range(3):
                self.assertGreater(lit(part(picture, 0.2, row / 3, 0.6, 1 / 3)), 0.002, (path, row))

    def test_an_audiogram(self):
        record("voice", "talk.mp3", 1, after=30)
        pathlib.Path("talk.srt").write_text("1\n00:00:30,500 --> 00:00:31,000\nEvery sound has a shape.\n")
        self.cook()
        self.assert_video("audiogram.mp4", (1080, 1080), 30, 1)
        before, picture = frame("audiogram.mp4", 0.45), frame("audiogram.mp4", 0.5)
        title, caption, wave = (0, 0.5, 1, 0.1), (0, 0.64, 1, 0.14), (0, 0.8, 1, 0.2)
        self.assertEqual(share(part(before, *caption), WHITE), 0)
        for box in title, caption, wave:
            self.assertGreater(share(part(picture, *box), WHITE), 0.01, box)

    def test_a_gif_or_a_thumbnail(self):
        record("song", "song.mp3", 0.4, after=30)
        self.cook()
        for path in "loop.gif", "loop.webp":
            with Image.open(path) as loop:
                self.assertEqual((loop.size, loop.info["loop"]), ((640, 360), 0))
                self.assertAlmostEqual(loop.n_frames, 10, delta=1)
                loop.seek(5)
                picture = np.asarray(loop.convert("RGBA"))
            self.assertGreater(lit(picture), 0.002)
            self.assertEqual(picture[0, 0, 3], 0 if path == "loop.webp" else 255)
        self.assertEqual(frame("thumbnail.jpg").shape, (720, 1280, 4))
        self.assert_cover(frame("thumbnail.jpg"))

    def test_a_picture_that_moves_with_the_music(self):
        record("song", "song.mp3", 1.2, after=30)
        shutil.copy(ROOT / "docs/formulas/aurora.txt", ".")
        self.cook()
        for path in "moving.mp4", "aurora.mp4":
            self.assert_video(path, (1280, 720), 60, 1.2)
        before, after = (frame("moving.mp4", seconds).sum(axis=(0, 1)) for seconds in (0.9, 1.1))
        self.assertGreater(before[1], 1.5 * before[0])
        self.assertGreater(after[0], 1.5 * after[1])
        silent, loud = (part(frame("aurora.mp4", seconds), 0, 0, 1, 0.6)[..., :3].mean() for seconds in (0, 0.15))
        self.assertGreater(loud, 1.1 * silent)

    def test_a_layout_of_your_own(self):
        record("song", "song.mp3", 0.7)
        self.cook()
        self.assert_video("layout.mp4", (1280, 720), 60, 0.7)
        first, picture = frame("layout.mp4"), frame("layout.mp4", 0.6)
        self.assert_cover(picture)
        self.assertEqual(share(part(first, 0, 0.1, 0.5, 0.6), WHITE), 0)
        self.assertGreater(share(part(picture, 0, 0.1, 0.5, 0.6), WHITE), 0.03)
        self.assertGreater(lit(part(picture, 0.55, 0.05, 0.45, 0.4)), 0.002)
        self.assertGreater(lit(part(picture, 0, 0.75, 1, 0.2)), 0.002)

    def test_an_overlay_for_a_video_editor(self):
        record("song", "song.mp3", 0.4)
        self.cook()
        self.assert_video("overlay.mov", (1280, 720), 30, 0.4)
        alpha = frame("overlay.mov", 0.2)[..., 3]
        self.assertEqual(alpha[0, 0], 0)
        self.assertGreater(alpha.max(), 200)

    def test_a_live_scope_in_obs(self):
        record("song", "song.mp3", 10)
        self.cook()
        scope = f"{self.kitchen.url}/v1/scopes/main"

        def shows_the_patch():
            answer = requests.get(f"{scope}/frame.png")
            if not answer.ok:
                return False
            picture = np.asarray(Image.open(io.BytesIO(answer.content)).convert("RGBA")).astype(int)
            self.assertEqual((picture.shape, picture[0, 0, 3]), ((720, 1280, 4), 0))
            solid = picture * (picture[..., 3:] > 128)
            red, _, blue, _ = part(solid, 0, 0, 1, 0.7).sum(axis=(0, 1))
            return blue > 1.2 * red and share(part(solid, 0.3, 0.8, 0.4, 0.2), WHITE) > 0.01

        wait_for(shows_the_patch)
        self.assertRegex(requests.get(f"{scope}/view").headers["Content-Type"], "^text/html")

    def test_a_service(self):
        record("song", "song.mp3", 0.5)
        storage = self.enterContext(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Storage))
        storage.webhooks = queue.Queue()
        threading.Thread(target=storage.serve_forever).start()
        self.addCleanup(storage.shutdown)
        url = f"http://127.0.0.1:{storage.server_port}"
        self.kitchen.environment.update(STORAGE=f"{url}/media/", SONG_URL=f"{url}/media/song.mp3?a=1&b=2",
                                        VIDEO_URL=f"{url}/media/video.mp4?a=1&b=2", HOOK_URL=f"{url}/hook")
        self.cook(with_daemon=False)
        headers, webhook = storage.webhooks.get(timeout=PATIENCE_S)
        self.assertTrue(headers["webhook-signature"].startswith("v1,"))
        self.assertEqual((webhook["type"], webhook["data"]["tenant"], webhook["data"]["metadata"]),
                         ("job.done", "studio", "order 7"))
        self.assert_video("video.mp4", (1280, 720), 60, 0.5)

    @unittest.skipUnless(os.environ.get("NATS"), "the build has no farm")
    def test_a_farm(self):
        record("song", "song.mp3", 0.5)
        self.cook(with_daemon=False)
        self.assert_video("farm.mp4", (1280, 720), 60, 0.5)
        self.assertRegex(requests.get(f"{self.kitchen.url}/metrics").text, r'ended_total\{outcome="delivered"} [1-9]')

    def test_with_curl_alone(self):
        record("song", "song.wav", 0.5)
        self.cook()
        self.assert_video("song.mp4", (1280, 720), 60, 0.5)
        self.assert_cover(frame("song.mp4"))
        self.assertEqual(len(list(pathlib.Path().glob("frame-*.png"))), 30)
        self.assertEqual(frame("frame-000029.png").shape, (2160, 3840, 4))
        still, exposure = frame("still.png"), frame("exposure.png")
        self.assertGreater(min(lit(still), lit(exposure)), 0)
        self.assertGreater(abs(exposure - still).max(), 50)

    def test_from_python(self):
        self.cook()
        self.assertEqual(re.findall(r"^(\S+) \d{4,}$", pathlib.Path("printed").read_text(), flags=re.M),
                         [f"frame-{n:06}.png" for n in range(60)])

    def test_with_ffmpeg(self):
        record("song", "song.wav", 0.4)
        ffmpeg("-f lavfi -i color=navy:size=640x360:rate=30:duration=0.4 clip.mp4")
        self.cook()
        self.assert_video("even.mp4", (1920, 1080), 60, 0.4)
        self.assert_video("song.mkv", (1920, 1080), 60, 0.4)
        self.assert_video("over.mp4", (640, 360), 30, 0.4, has_sound=False)
        picture = frame("over.mp4", 0.1)
        self.assertGreater(share(picture, (0, 0, 128), within=10), 0.5)
        self.assertGreater(picture[..., 1].max(), 128)


unittest.main()
