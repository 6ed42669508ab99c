"""The web page in headless Chromium: page_test.py PHOSPHORD [unittest's arguments]"""

import io
import json
import re
import sys
import unittest

import numpy as np
from PIL import Image
from rig import TOKEN, Daemon, Page, ffmpeg, frames_of, until, wav_bytes
from selenium.webdriver.common.keys import Keys

MARKUP = "-<img src=x onerror=alert(1)> \"it's\" $(touch pwned) `id` [1-2] {a,b};type=x & é"
TITLE = "@<b>Rock</b> 'n' \"roll\"; $(touch pwned) 50% \\ é"
RATE = 22050  # which no browser's audio runs at
RED, GREEN, BLUE = range(3)
SMALL = {"width": 240, "height": 136}
CAPTIONS = b"1\n00:00:01,000 --> 00:00:03,000\nEarly\n\n2\n00:00:59,000 --> 00:01:02,000\nThe late words\n"


def tones(seconds, channels=2, rate=RATE):
    """No two frames alike, and ever quieter for 20 s, so that auto_gain has to remember."""
    t = np.arange(seconds * rate)[:, None] / rate
    return 0.9 * np.exp(-(t % 20) / 4) * np.sin(2 * np.pi * np.array([211, 317])[:channels] * t * (1 + t / 50))


def cover(width=200, height=150):
    """Blue, with a stripe that shows how it was scaled."""
    picture = Image.new("RGB", (width, height), (20, 40, 250))
    picture.paste((250, 240, 20), (0, 0, width // 5, height))
    file = io.BytesIO()
    picture.save(file, "PNG")
    return file.getvalue()


def is_mostly(colour):
    return lambda pixels: pixels.max() > 100 and pixels.sum(axis=(0, 1)).argmax() == colour


def setUpModule():
    global daemon, page
    daemon = Daemon(PROGRAM)
    unittest.addModuleCleanup(daemon.stop)
    page = Page(daemon)
    unittest.addModuleCleanup(page.browser.quit)


class PageCase(unittest.TestCase):
    def setUp(self):
        page.resize(1000, 640)
        page.open()

    def tearDown(self):
        self.assertEqual(page.complaints(), [])

    def expect_complaints(self, words):
        """The browser itself notes each refused request."""
        self.assertEqual([line for line in page.complaints() if words not in line], [])

    def await_frame_of_whole(self, *files, **values):
        """Until the screen shows what the server makes of the whole files."""
        whole = daemon.frame(*files, **SMALL, **values)
        self.assertGreater(whole.max(), 100)
        page.await_picture(lambda shown: shown.shape == whole.shape and abs(shown - whole).max() <= 3)


class FromFilesToVideo(PageCase):
    def make(self, name):
        """The video plays in the page, and is downloaded from there."""
        page.click("#render")
        until(lambda: page.run("return document.querySelector('#result video')?.currentTime > 0"), "it playing")
        return page.download("#result-download", name)

    def assert_command_makes(self, video, name, width, height):
        line = page.run_command()
        self.assertNotIn("s3cret", line)
        self.assertFalse((daemon.folder / "pwned").exists())
        again = daemon.folder / name
        np.testing.assert_array_equal(frames_of(again, width, height), frames_of(video, width, height), line)

    def test_a_song_with_a_cover_and_a_title(self):
        page.drop({f"{MARKUP}.wav": wav_bytes(tones(1), RATE), "cover, front.png": cover()})
        self.assertEqual(page.files(), {f"{MARKUP}.wav": "Song", "cover, front.png": "Cover"})
        page.pick("amber")
        page.click("#sizes [value=square]")
        page.set(title=TITLE, fps=6)
        page.await_picture(lambda pixels: pixels.shape[0] == pixels.shape[1] and is_mostly(BLUE)(pixels))
        name = re.sub(r"[/\\]", "-", TITLE)
        video = self.make(re.sub(r'[<>"]', "_", name) + ".mp4")  # as Chromium saves it
        self.assertEqual(page.text("#jobs strong"), f"{name}.mp4")
        self.assertEqual(daemon.jobs()[0]["settings"]["title"], TITLE)
        self.assertEqual(page.find_all("main img, main b"), [])

        frames = frames_of(video, 1080, 1080)
        self.assertEqual(len(frames), 6)
        self.assertTrue(is_mostly(BLUE)(frames[3]), "the cover")
        self.assertGreater((frames[3, 850:].min(axis=2) > 220).sum(), 2000, "white letters")
        self.assertGreater((frames[3, :800, 200:, RED] > 200).sum(), 2000, "an amber trace")
        self.assert_command_makes(video, f"{name}-scope.mp4", 1080, 1080)

    def test_stems(self):
        t = np.arange(RATE)[:, None] / RATE
        bass = ffmpeg("-i", "-", "-ar", "8000", "-f", "flac", "-", given=wav_bytes(0.4 * np.sin(690 * t), RATE))
        page.drop({"10 lead.wav": wav_bytes(0.4 * np.sin(2 * np.pi * 440 * t), RATE), "2 bass.flac": bass})
        self.assertEqual(list(page.files().items()), [("2 bass.flac", "Stem"), ("10 lead.wav", "Stem")])
        self.assertEqual(page.style(), "chiptune")
        page.set(**SMALL, columns=1)
        page.find("#scrubber").send_keys(Keys.HOME, Keys.SHIFT, Keys.RIGHT * 20)
        stems = ("stem", "2 bass.flac"), ("stem", "10 lead.wav")
        self.await_frame_of_whole(*stems, preset="chiptune", columns=1, start=20 / 60)

        video = self.make("stems.mp4")
        frames = frames_of(video, **SMALL)
        self.assertEqual(len(frames), 60)
        self.assertGreater(min(frames[30, 25:60].max(), frames[30, 95:].max()), 60, "a wave in each cell")
        sound = np.frombuffer(ffmpeg("-i", video, "-ac", "1", "-ar", "8000", "-f", "s16le", "-"), "<i2")
        self.assertCountEqual(np.argsort(abs(np.fft.rfft(sound, 8000)))[-2:], [110, 440])
        self.assert_command_makes(video, "stems-scope.mp4", **SMALL)

    def test_a_songs_own_cover_is_used_until_it_is_removed(self):
        (daemon.folder / "art.png").write_bytes(cover())
        ffmpeg("-y", "-i", "-", "-i", daemon.folder / "art.png", "-map", "0", "-map", "1", "-c:v", "copy",
               "-disposition:v", "attached_pic", daemon.folder / "own.flac", given=wav_bytes(tones(1), RATE))
        page.drop({"own.flac": (daemon.folder / "own.flac").read_bytes()})
        page.set(**SMALL, format="png")
        page.await_picture(lambda pixels: pixels.shape[1] == 240 and is_mostly(BLUE)(pixels))
        page.click("#render")
        result = np.asarray(Image.open(page.download("#player:not([hidden]) a", "own.png")).convert("RGB"))
        self.assertLess(abs(result - page.picture()).mean(), 2)
        page.click("#files li:last-child .remove")
        page.await_picture(is_mostly(GREEN))

    def test_what_the_browser_cannot_decode_is_left_to_the_server(self):
        page.drop({"tones.aiff": ffmpeg("-i", "-", "-f", "aiff", "-", given=wav_bytes(tones(1), RATE))})
        page.await_text("#files-error", "cannot decode")
        page.set(format="png", **SMALL)
        page.click("#render")
        until(lambda: page.run("return document.querySelector('#result img')?.naturalWidth == 240"), "a result")
        page.drop({"notes.bin": b"These are not the samples you are looking for."})
        page.click("#render")
        page.await_text("#render-error", "audio")
        self.expect_complaints("415")

    def test_a_folder_gives_its_stems_and_their_mix_and_nothing_else(self):
        folder = daemon.folder / "export"
        folder.mkdir()
        kinds = {"My Song - Mix.wav": "Song", "My Song - Bass.wav": "Stem", "...My Song - Lead.wav": "Stem"}
        for name in kinds:
            (folder / name).write_bytes(wav_bytes(tones(1), RATE))
        others = "booklet.pdf", "lyrics.txt", "peaks.xyz", "transcript.json"
        for name in *others, ".DS_Store", "._My Song - Bass.wav":
            (folder / name).write_text('{"text": "la la"}')
        page.drop_paths([folder])
        page.await_text("#files-note", ", ".join(others))
        self.assertEqual(page.files(), kinds)

    def test_a_long_mp3_has_a_preview_of_its_beginning(self):
        mp3 = daemon.folder / "episode.mp3"
        ffmpeg("-y", "-f", "lavfi", "-i", "sine=200:d=1320:r=8000", "-b:a", "8k", mp3)
        page.drop({mp3.name: mp3.read_bytes()})
        page.await_text("#files-note", "the first 5 minutes")
        self.assertIn("22:00", page.text("#files"))
        self.assertGreater(min(pixels.std() for pixels in page.thumbnails()), 1)

    def test_making_says_what_stands_in_the_way_and_what_is_cut(self):
        page.drop({"take.wav": wav_bytes(tones(3), RATE)})
        page.set(start=1, duration=1.5)
        page.await_text("#render", "Make the video, 0:01 to 0:02.50")
        page.thumbnails()
        (daemon.folder / "take.wav").unlink()
        page.click("#render")
        page.await_text("#render-error", "take.wav has changed or moved")
        page.click("#files .remove")
        until(lambda: page.find("#invitation").is_displayed(), "the invitation")
        page.click("#render")
        page.await_text("#render-error", "Add a song first")
        self.expect_complaints("ERR_")  # of the file that is gone

    def test_a_running_job_shows_its_progress_and_can_be_cancelled(self):
        page.drop({"hours.wav": wav_bytes(np.zeros((50000, 2)), 1)})
        page.pick("scope")
        page.set(format="tar", width=64, height=64)
        page.click("#render")
        page.await_text("#jobs strong", "hours.tar")
        page.await_text("#jobs .status", "left")
        self.assertGreater(page.find("#jobs progress").get_property("value"), 0)
        page.find("#jobs [aria-label^=Cancel]").send_keys(Keys.ENTER)
        until(lambda: "hours.tar" not in page.text("#jobs"), "the job off the list")
        self.assertNotIn("hours.tar", [job["name"] for job in daemon.jobs()])


class Preview(PageCase):
    def test_it_is_the_frame_of_the_whole_from_a_small_part_of_it(self):
        wav = wav_bytes(tones(120), RATE)
        page.drop({"long.wav": wav})
        page.set(**SMALL)
        page.seek(107)  # where a FLAC frame's number takes two bytes
        scope = {"look": "tube", "graticule": "true"}
        for style, implied, values in [
            ("glow", {"preset": "music"}, {}),
            ("card", {"preset": "podcast"}, {}),
            ("scope", scope, {"tau_ms": 60, "gain": 3}),
            ("scope", scope, {"mode": "sweep", "gain": 3}),
        ]:
            page.pick(style)
            page.set(**values)
            self.await_frame_of_whole(("audio", "long.wav"), start=107, **implied, **values)
            sizes = [int(size) for size in re.findall(r"POST /v1/render 200 in=(\d+)", daemon.log())]
            self.assertLess([size for size in sizes if size < len(wav)][-1], len(wav) / 15)

    def test_it_has_the_caption_the_curves_and_the_time_of_the_playhead(self):
        flac = ffmpeg("-i", "-", "-c:a", "flac", "-f", "flac", "-", given=wav_bytes(tones(62), RATE))
        page.drop({"talk.flac": flac, "talk.srt": CAPTIONS})
        self.assertIn("22.05 kHz", page.text("#files"))
        page.pick("glow")
        moving = {"color": "red@0,blue@1:00", "offset_x": "(t / 100)", "title": "Talk"}
        page.set(**SMALL, **moving)
        files = ("audio", "talk.flac"), ("captions", "talk.srt")
        for seconds in 2, 61:
            page.seek(seconds)
            self.await_frame_of_whole(*files, preset="music", start=seconds, **moving)
        page.pick("formula")
        formula = "r = t / 100; g = bass; b = wave(x)"
        page.set(formula=formula)
        self.await_frame_of_whole(*files, scene="formula", formula=formula, title="Talk", start=61)
        formula = "r = t / 100; g = 0.5 * last_g(px, py) + frame / 10000"
        page.click("[aria-label='Remove talk.srt']")
        page.set(formula=formula)
        self.await_frame_of_whole(files[0], scene="formula", formula=formula, title="Talk", start=61)
        self.expect_complaints("400")  # of formulas that were half typed

    def test_it_fades_as_the_video_does(self):
        page.pick("formula")
        page.set(formula="r = 1", start=2, duration=8, fade_in=4, fade_out=2)
        for seconds, share in (3, 0.25), (7, 1), (9, 0.5):
            page.seek(seconds)
            page.await_picture(lambda pixels, share=share: abs(pixels - (255 * share, 0, 0)).max() < 2)
        self.expect_complaints("400")  # of formulas that were half typed

    def test_channels_without_speakers_are_not_mixed_down(self):
        page.drop({"six.wav": wav_bytes(np.hstack([tones(2), tones(2)[::-1], -tones(2)]), RATE)})
        page.pick("scope")
        page.set(**SMALL)
        page.seek(1)
        self.await_frame_of_whole(("audio", "six.wav"), look="tube", graticule="true", start=1)

    def test_playing_follows_the_sound_and_the_controls(self):
        # A dot whose place tells the time: it crosses the screen in 30 seconds.
        t = np.arange(30 * RATE) / RATE
        page.drop({"clock.wav": wav_bytes(np.stack([t / 15 - 1, 0 * t], axis=1), RATE)})
        page.pick("scope")
        page.set(width=240, height=240, look="neon", scale=1, glow=0, sigma=10)
        page.click("#set-graticule")
        page.await_picture(lambda pixels: pixels.shape == (240, 240, 3))
        # In slow motion, even a busy machine keeps up.
        page.run("""const { play } = Audio.prototype;
                    Audio.prototype.play = function () { this.playbackRate = 0.3; return play.call(this); }""")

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
        page.find("#scrubber").send_keys(Keys.PAGE_UP)
        until(lambda: is_in_step_between(13, 30), "the same after a jump")
        page.find("#scrubber").send_keys(Keys.PAGE_DOWN)
        until(lambda: is_in_step_between(3, 13), "the same after a jump back")

    def test_a_microphone_feeds_a_scope_which_is_gone_afterwards(self):
        # A ring of half the full scale, which no sample of the page draws.
        turn = 2 * np.pi * 200 * np.arange(5 * 48000) / 48000
        (daemon.folder / "microphone.wav").write_bytes(wav_bytes(np.stack([np.cos(turn), np.sin(turn)], 1) / 2, 48000))
        page.pick("scope")
        page.set(width=200, height=200, scale=1, sigma=8)

        def is_ring(pixels):
            rows, columns = np.nonzero(pixels.max(axis=2) > 128)
            return len(rows) > 300 and abs(np.hypot(rows - 99.5, columns - 99.5) - 50).max() < 8

        page.browser.execute_cdp_cmd("Browser.grantPermissions", {"permissions": ["audioCapture"]})
        page.click("#microphone")
        page.await_picture(is_ring)
        page.set(color="0000ff")
        page.await_picture(lambda pixels: is_ring(pixels) and is_mostly(BLUE)(pixels))
        until(lambda: daemon.open_scopes() == 1, "one scope")
        page.click("#microphone")
        until(lambda: daemon.open_scopes() == 0, "no scope")
        page.await_picture(lambda pixels: not is_ring(pixels))
        page.click("#microphone")
        page.await_picture(is_ring)
        page.browser.get("about:blank")
        until(lambda: daemon.open_scopes() == 0, "no scope after leaving")
        self.expect_complaints("/pcm")  # a piece may have been under way

    def test_styles_are_drawn_from_the_audio_and_every_sample_draws(self):
        before = page.thumbnails()
        for key in reversed(page.find_all("#samples button")):
            shown = page.picture()
            key.click()
            page.await_picture(lambda pixels, shown=shown: pixels.max() > 100 and not np.array_equal(pixels, shown))
            self.assertEqual(page.text(".messages").strip(), "")
        page.drop({"tones.wav": wav_bytes(tones(2), RATE)})
        after = page.thumbnails()
        self.assertEqual(len({pixels.tobytes() for pixels in before + after}), 2 * len(before))
        self.assertGreater(min(pixels.std() for pixels in after), 3)


class Controls(PageCase):
    def test_the_token_is_asked_for_until_it_is_right(self):
        page.click("#forget-token")
        until(lambda: page.find_all("#token-dialog[open]"), "the dialog")
        page.find("#token").send_keys("wrong", Keys.ENTER)
        page.await_text("#token-error", "refused")
        page.find("#token").send_keys(f" {TOKEN} ", Keys.ENTER)
        page.await_picture()
        self.assertRegex(page.find("header").text, r"^phosphord\sDrawing on the (processor|graphics card)$")
        self.assertEqual(page.browser.get_cookie("phosphord_token")["sameSite"], "Strict")
        self.expect_complaints("401")

    def test_files_are_sorted_by_kind_and_get_a_style_that_suits_them(self):
        song = wav_bytes(tones(1, 1) + 0.1 * tones(1)[:, ::-1], RATE)
        mono = wav_bytes(tones(1, 1), RATE)
        art = wav_bytes(tones(1), RATE)
        for style, wav, lowpass in ("voice", mono, "2000"), ("glow", song, "400"), ("scope", art, "0"):
            page.drop({f"{style}.wav": wav})
            self.assertEqual(page.style(), style)
            until(lambda lowpass=lowpass: page.find("#set-lowpass").get_property("value") == lowpass, "its values")
        page.drop({"Full Mix.wav": song, "a.wav": mono, "b.wav": mono, "ART.PNG": cover(), "words.txt": CAPTIONS})
        self.assertEqual(page.files(), {
            "Full Mix.wav": "Song", "a.wav": "Stem", "b.wav": "Stem", "ART.PNG": "Cover", "words.txt": "Captions"})
        page.click("#files .role")
        until(lambda: page.files()["Full Mix.wav"] == "Stem", "three stems")

    def test_settings_survive_a_reload(self):
        page.pick("wave")
        page.click("#sizes [value=story]")
        page.set(title=TITLE, color="ff0000", fade_out=2)
        page.await_text("#curl", "fade_out=2")
        command = page.text("#curl")
        page.browser.refresh()
        page.await_picture(lambda pixels: is_mostly(RED)(pixels) and pixels.shape[0] > 1.7 * pixels.shape[1])
        self.assertEqual(page.text("#curl"), command)
        self.assertEqual((page.style(), page.find("#set-title").get_property("value")), ("wave", TITLE))

    def test_what_is_typed_before_a_slow_server_has_answered_is_kept(self):
        page.pick("scope")
        page.set(gain=3, tau_ms=60)
        page.await_text("#curl", "tau_ms=60")
        page.run("const ask = window.fetch, held = new Promise((resolve) => (window.letGo = resolve));"
                 "window.fetch = async (...request) => { await held; return ask(...request); }")
        page.pick("scope")  # which takes both back, while their boxes still show them
        page.set(gain=3)
        tau = page.find("#set-tau_ms")
        tau.send_keys(Keys.CONTROL, "a")
        page.run("letGo()")
        until(lambda: tau.get_property("value") != "60", "the style's own value")
        tau.send_keys("45", Keys.TAB)
        page.await_text("#curl", "tau_ms=45")
        self.assertIn("gain=3", page.text("#curl"))

    def test_only_controls_that_apply_are_shown_and_sent(self):
        def await_shown(*names):
            tried = "glow", "sweep_ms", "image_dim", "crf", "formula"
            until(lambda: {name for name in tried if page.shows(name)} == set(names), f"just {names}")

        await_shown("glow", "crf")
        page.set(mode="wave", sweep_ms=33, look="ink", format="png")
        await_shown("sweep_ms")
        page.await_text("#curl", "sweep_ms=33")
        page.set(mode="orbit")
        page.drop({"cover.png": cover()})
        await_shown("image_dim")
        self.assertNotIn("sweep_ms", page.text("#curl"))
        page.pick("aurora")
        await_shown("formula")

        page.seek(3)  # a still is of the playhead, unless a start is typed
        page.await_text("#curl", "start=3 ")
        page.set(start=1)
        page.await_text("#curl", "start=1 ")

    def test_a_mistake_is_shown_at_its_place_until_it_is_mended(self):
        page.set(sigma="1,5")
        page.await_text("#picture-error", "Thickness: sigma is 1,5")
        self.assertEqual(page.find("[aria-invalid=true]"), page.find("#set-sigma"))
        page.click("#reset")
        until(lambda: not page.text("#picture-error") and not page.find_all("[aria-invalid]"), "no error")

        page.drop({"photo.jpg": b"no picture", "words.srt": b"1\n00:00:05,000 --> 00:00:01,000\nBackwards\n"})
        for name in "photo.jpg", "words.srt":
            page.await_text("#picture-error", name)
            page.click(f"[aria-label='Remove {name}']")
        until(lambda: not page.text("#picture-error"), "no error")

        page.pick("aurora")
        page.set(formula="r = 1  # é\ng = sine(x)")
        until(lambda: (page.text(".wrong"), page.text(".wrong mark")) == ("g = sine(x)", "sine"), "the mark")
        page.await_text("#formula-error", "did you mean sin")
        page.find("#set-formula").send_keys(Keys.LEFT * 3, Keys.BACKSPACE)
        page.await_picture(is_mostly(RED))
        until(lambda: not page.text("#formula-error") and not page.find_all("mark"), "no mark")
        self.assertEqual(page.style(), "formula")
        self.expect_complaints("400")

    def test_a_written_formula_is_not_replaced_unasked(self):
        page.pick("formula")
        page.set(formula="r = 0.25")
        page.await_text("#curl", "r = 0.25")
        page.pick("aurora")
        page.run("window.confirm = (question) => { window.asked = question; return false; }")
        until(lambda: page.find("#set-formula").get_property("value") != "r = 0.25", "the style's formula")
        page.find("#set-formula").send_keys(" ")
        self.assertIn("Replace", page.run("return window.asked"))
        page.pick("formula")
        until(lambda: page.find("#set-formula").get_property("value") == "r = 0.25", "the written formula")
        self.expect_complaints("400")  # of formulas that were half typed

    def test_every_setting_has_a_plain_label_and_the_preview_stays_in_view(self):
        labels = dict(page.run("return [...document.querySelectorAll('main label')].map("
                               "(label) => [label.control.id, label.textContent])"))
        names = daemon.settings().keys() - {"preset", "size", "image"}  # which are styles, sizes and a file
        self.assertCountEqual(labels, [f"set-{name}" for name in names])
        self.assertEqual([label for label in labels.values() if not label[0].isupper()], [])
        page.run("for (const fold of document.querySelectorAll('main details')) fold.open = true")
        for width, height, touch in (1366, 768, False), (390, 844, True):
            page.resize(width, height, touch=touch)
            page.run("document.querySelector('#copy').scrollIntoView()")
            self.assertEqual(page.run("return document.documentElement.scrollWidth"), width)
            for part in "#frame", "#render":
                box = page.run("return document.querySelector(arguments[0]).getBoundingClientRect()", part)
                self.assertTrue(0 <= box["top"] < box["bottom"] <= height, (part, box))


# Seeks to each time, then plays on from the last. Gives the duration, the bytes of sound decoded,
# and for each stop the time of the frame shown and the column of its dot.
WATCH = """
const [path, body, asFragments, times, done] = arguments;
const event = (target, name) => new Promise((resolve) => target.addEventListener(name, resolve, { once: true }));
const video = Object.assign(document.createElement("video"), { muted: true });
video.onerror = () => done({ error: video.error.message });
const screen = Object.assign(document.createElement("canvas"), { width: 240, height: 240 }).getContext("2d");

// It is polled, since on a busy machine requestVideoFrameCallback misses a frame that is sought while paused.
async function shown(before) {
  for (;; await new Promise(requestAnimationFrame)) {
    if (video.seeking || video.readyState < video.HAVE_CURRENT_DATA) continue;
    const frame = new VideoFrame(video), time = frame.timestamp / 1e6;
    screen.drawImage(frame, 0, 0);
    frame.close();
    if (time === before) continue;
    const light = [...screen.getImageData(0, 120, 240, 1).data].filter((_, i) => i % 4 == 1).map((g) => g > 40 ? g : 0);
    return [time, light.reduce((sum, g, x) => sum + g * (x + 0.5), 0) / light.reduce((a, b) => a + b)];
  }
}

async function watch() {
  const answer = await fetch(path, body ? { method: "PUT", body: new Uint8Array(body) } : {});
  const bytes = await answer.arrayBuffer(), source = new MediaSource();
  const first = new Promise((resolve) => video.requestVideoFrameCallback(resolve));
  document.body.prepend(video);
  video.src = URL.createObjectURL(asFragments ? source : new Blob([bytes], { type: "video/mp4" }));
  if (asFragments) {
    await event(source, "sourceopen");
    const buffer = source.addSourceBuffer('video/mp4; codecs="avc1.64001f, mp4a.40.2"');
    buffer.appendBuffer(bytes);
    await event(buffer, "updateend");
    source.endOfStream();
  }
  await first;
  const stops = [await shown()];
  for (const time of times) {
    video.currentTime = time;
    stops.push(await shown(stops.at(-1)[0]));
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
