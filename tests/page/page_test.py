"""The web page in headless Chromium: page_test.py PHOSPHORD [unittest's arguments]"""

import json
import os
import re
import subprocess
import sys
import unittest
from urllib.parse import urlencode

import numpy as np
from rig import TOKEN, Daemon, Page, frames_of, pixels_of, until, wav_bytes
from selenium.webdriver.common.keys import Keys

MARKUP = "-<img src=x onerror=alert(1)> \"it's\" $(touch pwned) `id` [1-2] {a,b} & é.wav"
RATE = 22050  # which no browser's audio runs at
RED, GREEN, BLUE = range(3)


def tones(seconds, channels=2):
    """No two frames alike, and ever quieter, so that auto_gain has to remember."""
    t = np.arange(seconds * RATE)[:, None] / RATE
    return 0.9 * np.exp(-t / 4) * np.sin(2 * np.pi * np.array([211, 317])[:channels] * t * (1 + t / 50))


def is_mostly(colour):
    return lambda pixels: pixels.max() > 100 and pixels.sum(axis=(0, 1)).argmax() == colour


def setUpModule():
    global daemon, page
    daemon = Daemon(PROGRAM)
    unittest.addModuleCleanup(daemon.stop)
    page = Page(daemon)
    unittest.addModuleCleanup(page.browser.quit)


class PageTest(unittest.TestCase):
    def setUp(self):
        page.resize(900, 600)
        page.open()

    def tearDown(self):
        self.assertEqual(page.complaints(), [])

    def expect_complaints(self, words):
        """The browser itself notes each refused request."""
        self.assertEqual([line for line in page.complaints() if words not in line], [])

    def await_frame_of_whole(self, wav, query):
        """Until the screen shows what the server makes of the whole file."""
        whole = pixels_of(daemon.ask(f"/v1/render?format=png&width=160&height=120&{query}", wav))
        self.assertGreater(whole.max(), 100)
        page.await_picture(lambda shown: shown.shape == whole.shape and abs(shown - whole).max() <= 3)

    def test_the_token_is_asked_for_until_it_is_right(self):
        page.find("#forget-token").click()
        until(lambda: page.find_all("#token-dialog[open]"), "the dialog")
        page.find("#token").send_keys("wrong", Keys.ENTER)
        page.await_text("#token-error", "refused")
        page.find("#token").send_keys(f" {TOKEN} ", Keys.ENTER)
        page.await_picture()
        self.assertRegex(page.text("#backend"), "back end: (cpu|cuda)")
        self.assertEqual(page.browser.get_cookie("phosphord_token")["sameSite"], "Strict")
        self.expect_complaints("401")

    def test_a_file_named_in_markup_renders_and_downloads_as_its_curl_line_does(self):
        wav = wav_bytes(tones(1), RATE)
        page.drop(MARKUP, wav)
        page.set(format="tar", width=160, height=120, color="ff0000")
        page.await_picture(is_mostly(RED))
        page.find("#render").click()
        page.await_text("#jobs strong", MARKUP)
        until(page.find("#jobs a").is_displayed, "a download link")
        page.find("#jobs a").click()
        [saved] = until(lambda: list(page.downloads.glob("*.tar")), "the download")
        until(lambda: saved.stat().st_size == daemon.jobs()[0]["bytes"], "all of the download")
        due = frames_of(daemon.ask("/v1/render?width=160&height=120&color=ff0000", wav))
        np.testing.assert_array_equal(frames_of(saved.read_bytes()), due)
        self.assertEqual(page.find_all("main img"), [])

        page.browser.execute_cdp_cmd("Browser.grantPermissions", {
            "permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]})
        page.find("#copy").click()
        page.await_text("#copy", "Copied")
        line = page.run("return navigator.clipboard.readText()")
        self.assertNotIn("s3cret", line)
        environment = {**os.environ, "PHOSPHORD_TOKEN": TOKEN}
        subprocess.run(["sh", "-c", f"{line} -sS"], cwd=daemon.folder, env=environment, check=True)
        made = daemon.folder / MARKUP.replace(".wav", "-scope.tar")
        np.testing.assert_array_equal(frames_of(made.read_bytes()), due, line)
        self.assertFalse((daemon.folder / "pwned").exists())

    def test_a_preview_is_the_frame_of_the_whole_from_a_small_part_of_it(self):
        wav = wav_bytes(tones(20), RATE)
        page.drop("long.wav", wav)
        page.set(width=160, height=120)
        page.find("#scrubber").send_keys(Keys.HOME, Keys.RIGHT * 7, Keys.SHIFT, Keys.RIGHT)
        given = {"start": 7 + 1 / 60}
        for preset, values in ("none", {}), ("music", {}), ("none", {"tau_ms": 60}), ("vector", {"mode": "sweep"}):
            page.find(f"#presets [value={preset}]").click()
            page.set(**values)
            given.update(values, preset=preset)
            self.await_frame_of_whole(wav, urlencode(given))
            sizes = re.findall(r"POST /v1/render 200 in=(\d+)", daemon.log())
            self.assertLess([int(size) for size in sizes if int(size) != len(wav)][-1], len(wav) / 5)

    def test_a_wave_takes_its_colour_from_the_pitch_and_the_colour_picker_takes_it_back(self):
        wav = wav_bytes(tones(3, 1), RATE)
        page.drop("mono.wav", wav)
        page.set(width=160, height=120, mode="wave", color="pitch")
        page.find("#scrubber").send_keys(Keys.HOME, Keys.RIGHT * 2)
        self.await_frame_of_whole(wav, "start=2&preset=voice&mode=wave&color=pitch")
        self.assertEqual(page.find("#set-tau_ms").get_property("value"), "0")
        page.run("const picker = document.querySelector('[type=color][aria-label=color]');"
                 "picker.value = '#ff8000'; picker.dispatchEvent(new Event('input'))")
        self.await_frame_of_whole(wav, "start=2&preset=voice&mode=wave&color=ff8000")

    def test_a_still_is_of_the_playhead_unless_a_start_is_typed(self):
        page.set(format="png")
        page.find("#scrubber").send_keys(Keys.HOME, Keys.RIGHT * 3)
        page.await_text("#curl", "start=3&")
        self.assertEqual(page.find("#set-start").get_property("value"), "3")
        page.set(start=0)
        until(lambda: "start=" not in page.text("#curl"), "a still of the first frame")

    def test_a_flac_keeps_its_own_rate(self):
        wav = wav_bytes(tones(2), RATE)
        flac = subprocess.check_output("ffmpeg -v error -i - -f flac -".split(), input=wav)
        page.drop("tones.flac", flac)
        self.assertIn("22.05 kHz", page.text("#source-facts"))
        page.set(width=160, height=120)
        page.find("#scrubber").send_keys(Keys.HOME, Keys.RIGHT)
        self.await_frame_of_whole(wav, "start=1")

    def test_the_preset_suits_the_audio_and_shows_its_values(self):
        song = tones(1, 1) + 0.1 * tones(1)[:, ::-1]
        for preset, samples, lowpass in ("music", song, "400"), ("voice", tones(1, 1), "2000"), ("none", tones(1), "0"):
            page.drop(f"{preset}.wav", wav_bytes(samples, RATE))
            self.assertEqual(page.text("#presets [aria-pressed=true]"), preset)
            self.assertEqual(page.find("#set-lowpass").get_property("value"), lowpass)

    def test_playing_follows_the_sound_and_the_controls_and_leaves_no_scope(self):
        # A dot whose place tells the time: it crosses the screen in 30 seconds.
        t = np.arange(30 * RATE) / RATE
        page.drop("clock.wav", wav_bytes(np.stack([t / 15 - 1, 0 * t], axis=1), RATE))
        page.find("#presets [value=none]").click()
        page.set(width=240, height=240, scale=1, glow=0, sigma=10)
        page.await_picture(lambda pixels: pixels.shape == (240, 240, 3))
        # In slow motion, even a busy machine keeps up.
        page.run("""const { play } = Audio.prototype;
                    Audio.prototype.play = function () { this.playbackRate = 0.2; return play.call(this); }""")

        def is_in_step_between(earliest, latest):
            clock, pixels = page.glance()
            heard = float(clock.removeprefix("0:"))
            light = pixels.sum(axis=(0, 2))
            shown = 30 * np.average(np.arange(len(light)) + 0.5, weights=light) / len(light)
            return earliest < heard < latest and abs(shown - heard) < 0.06

        page.find("#scrubber").send_keys(Keys.HOME, Keys.RIGHT * 3, " ")
        until(lambda: is_in_step_between(3.3, 10), "the picture in step")
        page.set(color="0000ff")
        page.await_picture(is_mostly(BLUE))
        self.assertRegex(daemon.log(), r"PATCH /v1/scopes/\S+ 200")
        page.set(fps=50)  # which takes a new scope
        page.find("#scrubber").send_keys(Keys.PAGE_UP)
        until(lambda: is_in_step_between(13, 30), "the same after a jump")
        page.find("#scrubber").send_keys(Keys.PAGE_DOWN)
        until(lambda: is_in_step_between(3, 13), "the same after a jump back")
        until(lambda: daemon.open_scopes() == 1, "one scope")

        page.find("#play").click()
        until(lambda: daemon.open_scopes() == 0, "no scope after a pause")
        page.find("#play").click()
        until(lambda: daemon.open_scopes() == 1, "a new scope")
        page.browser.get("about:blank")
        until(lambda: daemon.open_scopes() == 0, "no scope after leaving")

    def test_a_running_job_shows_its_progress_and_can_be_cancelled(self):
        page.drop("hours.wav", wav_bytes(np.zeros((50000, 2)), 1))
        page.set(format="tar", width=64, height=64)
        page.find("#render").click()
        page.await_text("#jobs strong", "hours.wav")
        page.await_text("#jobs .status", "left")
        self.assertGreater(page.find("#jobs progress").get_property("value"), 0)
        page.find("#jobs button").send_keys(Keys.ENTER)
        until(lambda: "hours.wav" not in page.text("#jobs"), "the job off the list")
        self.assertNotIn("hours.wav", [job["name"] for job in daemon.jobs()])

    def test_a_bad_value_is_explained_at_its_control_until_it_is_mended(self):
        page.set(sigma="1,5")
        page.await_text("#picture-error", "sigma is 1,5")
        self.assertEqual(page.find("[aria-invalid=true]"), page.find("#set-sigma"))
        page.find("#reset").click()
        until(lambda: not page.text("#picture-error") and not page.find_all("[aria-invalid]"), "no error")
        self.expect_complaints("400")

    def test_what_the_browser_cannot_decode_is_left_to_the_server(self):
        aiff = subprocess.check_output("ffmpeg -v error -i - -f aiff -".split(), input=wav_bytes(tones(1), RATE))
        page.drop("tones.aiff", aiff)
        page.await_text("#source-error", "cannot decode")
        page.set(format="png", width=160, height=120)
        page.find("#render").click()
        until(lambda: ("tones.aiff", "done") in [(job["name"], job["state"]) for job in daemon.jobs()], "a job")
        until(lambda: not page.find("#upload").is_displayed(), "the upload's end")
        page.drop("notes.txt", b"These are not the samples you are looking for.")
        page.find("#render").click()
        page.await_text("#render-error", "audio")
        self.expect_complaints("415")

    def test_every_setting_has_a_labelled_control_and_all_fit_a_phone(self):
        page.resize(360, 740, touch=True)
        page.run("for (const fold of document.querySelectorAll('details')) fold.open = true")
        names = page.run("return [...document.querySelectorAll('.control label')].map((l) => l.control.id)")
        self.assertCountEqual(names, [f"set-{name}" for name in daemon.settings() if name != "preset"])
        self.assertEqual(page.run("return document.documentElement.scrollWidth"), 360)

    def test_every_sample_draws(self):
        for key in reversed(page.find_all("#samples button")):
            before = page.picture()
            key.click()
            page.await_picture(lambda pixels: pixels.max() > 100 and not np.array_equal(pixels, before))
            self.assertEqual(page.text(".messages").strip(), "")


# Seeks to each time, then plays on from the last. Gives the duration, the bytes of sound decoded,
# and for each stop the time of the frame shown and the column of its dot.
WATCH = """
const [path, body, asFragments, times, done] = arguments;
const event = (target, name) => new Promise((resolve) => target.addEventListener(name, resolve, { once: true }));
const video = Object.assign(document.createElement("video"), { muted: true });
video.onerror = () => done({ error: video.error.message });
const screen = Object.assign(document.createElement("canvas"), { width: 240, height: 240 }).getContext("2d");

const shown = () => new Promise((resolve) => video.requestVideoFrameCallback((_, frame) => {
  screen.drawImage(video, 0, 0);
  const light = [...screen.getImageData(0, 120, 240, 1).data].filter((_, i) => i % 4 == 1).map((g) => g > 40 ? g : 0);
  resolve([frame.mediaTime, light.reduce((sum, g, x) => sum + g * (x + 0.5), 0) / light.reduce((a, b) => a + b)]);
}));

async function watch() {
  const answer = await fetch(path, body ? { method: "PUT", body: new Uint8Array(body) } : {});
  const bytes = await answer.arrayBuffer(), source = new MediaSource();
  const first = shown();
  document.body.prepend(video);
  video.src = URL.createObjectURL(asFragments ? source : new Blob([bytes], { type: "video/mp4" }));
  if (asFragments) {
    await event(source, "sourceopen");
    const buffer = source.addSourceBuffer('video/mp4; codecs="avc1.64001f, mp4a.40.2"');
    buffer.appendBuffer(bytes);
    await event(buffer, "updateend");
    source.endOfStream();
  }
  const stops = [await first];
  for (const time of times) {
    video.currentTime = time;
    stops.push(await shown());
  }
  await video.play();
  await event(video, "ended");
  video.remove();
  return { duration: video.duration, sound: video.webkitAudioDecodedByteCount, stops };
}
watch().then(done, (error) => done({ error: String(error) }));
"""


class VideoTest(unittest.TestCase):
    def test_the_browser_plays_an_mp4_of_either_encoder_and_seeks_in_it(self):
        # A dot whose place tells the time: it crosses most of the screen in 8 seconds.
        t = np.arange(8 * 1000) / 1000
        wav = wav_bytes(np.stack([t / 5 - 0.8, 0 * t], axis=1), 1000)
        page.open()
        for encoder in "builtin", "x264":
            query = f"format=mp4&encoder={encoder}&width=240&height=240&fps=25&scale=1&glow=0&sigma=10&tau_ms=0"
            job = "/v1/jobs/" + json.loads(daemon.ask(f"/v1/jobs?{query}", wav))["id"]
            until(lambda job=job: json.loads(daemon.ask(job))["state"] == "done", "a video")
            render = f"/v1/render?{query}", list(wav)
            for way, request in {"job": (f"{job}/result", None, False), "render": (*render, False),
                                 "fragments": (*render, True)}.items():
                with self.subTest(encoder=encoder, way=way):
                    seen = page.browser.execute_async_script(WATCH, *request, [5.3, 1.1, 7.5])
                    self.assertNotIn("error", seen)
                    self.assertAlmostEqual(seen["duration"], 8, delta=0.03)
                    self.assertGreater(seen["sound"], 0)
                    for (time, column), due in zip(seen["stops"], [0, 5.28, 1.08, 7.48], strict=True):
                        self.assertAlmostEqual(time, due, delta=0.001)
                        self.assertAlmostEqual((column - 24) / 24, due + 0.02, delta=0.02)


if __name__ == "__main__":
    PROGRAM = sys.argv.pop(1)
    unittest.main()
