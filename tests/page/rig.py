"""A daemon with a token, headless Chromium, and the gestures of someone at the page."""

import io
import json
import os
import re
import shutil
import subprocess
import tempfile
import urllib.request
import wave
from pathlib import Path

import numpy as np
from PIL import Image
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

TOKEN = "s3cret;=%41+/token-of-the-page"  # with what a cookie cannot hold as it is
PATIENCE_S = 60

CHROMIUM_FLAGS = [
    "--headless=new",
    "--no-sandbox",  # which root cannot have
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--mute-audio",
    "--use-fake-device-for-media-stream",
    # It talks to the daemon and to nothing else.
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
]

os.environ["no_proxy"] = "127.0.0.1,localhost"


def until(condition, what):
    return WebDriverWait(None, PATIENCE_S, 0.05).until(lambda _: condition(), f"never: {what}")


def wav_bytes(samples, rate):
    """`samples` has a column for each channel, from -1 to 1."""
    file = io.BytesIO()
    with wave.open(file, "wb") as wav:
        wav.setparams((samples.shape[1], 2, rate, 0, "NONE", ""))
        wav.writeframes((samples * 32767).astype("<i2").tobytes())
    return file.getvalue()


def pixels_of(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB")).astype(int)


def pixels_at(data_url):
    with urllib.request.urlopen(data_url) as data:
        return pixels_of(data.read())


def ffmpeg(*arguments, given=None):
    return subprocess.check_output(["ffmpeg", "-v", "error", *arguments], input=given)


def frames_of(video, width, height):
    pixels = ffmpeg("-i", video, "-f", "rawvideo", "-pix_fmt", "rgb24", "-")
    return np.frombuffer(pixels, np.uint8).reshape(-1, height, width, 3).astype(int)


class Daemon:
    def __init__(self, program):
        self.folder = Path(tempfile.mkdtemp())
        with open(self.folder / "log", "w") as log:
            self.process = subprocess.Popen(
                [program, "--listen", "127.0.0.1:0", "--state-dir", self.folder / "state"],
                env={**os.environ, "PHOSPHORD_TOKEN": TOKEN},
                stderr=log,
            )
        self.url = until(lambda: re.search(r"listening on (\S+)", self.log()), "a daemon")[1]

    def log(self):
        return (self.folder / "log").read_text()

    def ask(self, path, body=None):
        headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/octet-stream"}
        with urllib.request.urlopen(urllib.request.Request(self.url + path, body, headers)) as answer:
            return answer.read()

    def frame(self, *files, **values):
        """What the server makes of whole files, each given as a part's name and a name in the folder."""
        options = [word for part, name in files for word in ("-F", f"{part}=@{name}")]
        options += [word for name, value in values.items() for word in ("--form-string", f"{name}={value}")]
        command = ["curl", "-fsS", "-H", f"Authorization: Bearer {TOKEN}", f"{self.url}/v1/render?format=png"]
        return pixels_of(subprocess.check_output(command + options, cwd=self.folder))

    def jobs(self):
        return json.loads(self.ask("/v1/jobs"))["jobs"]

    def settings(self):
        return json.loads(self.ask("/v1/info"))["settings"]

    def open_scopes(self):
        log = self.log()
        return log.count("POST /v1/scopes 201") - len(re.findall(r"DELETE /v1/scopes/\S+ 204", log))

    def stop(self):
        self.process.terminate()
        status = self.process.wait(PATIENCE_S)
        shutil.rmtree(self.folder)
        assert status == 0, f"the daemon exited with {status}"


class Page:
    def __init__(self, daemon):
        self.daemon = daemon
        self.downloads = daemon.folder / "downloads"
        options = webdriver.ChromeOptions()
        for flag in CHROMIUM_FLAGS:
            options.add_argument(flag)
        options.add_argument(f"--use-file-for-fake-audio-capture={daemon.folder / 'microphone.wav'}")
        options.add_experimental_option("prefs", {"download.default_directory": str(self.downloads)})
        options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
        self.browser = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        self.run = self.browser.execute_script

    def resize(self, width, height, density=1, touch=False):
        metrics = {"width": width, "height": height, "deviceScaleFactor": density, "mobile": touch}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": touch})
        # A ResizeObserver runs with the next frame.
        self.browser.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")

    def open(self):
        """With the token, as on a first visit, and until the first picture is there."""
        self.browser.get("about:blank")
        self.browser.execute_cdp_cmd("Storage.clearDataForOrigin", {
            "origin": self.daemon.url, "storageTypes": "local_storage"})
        self.browser.execute_cdp_cmd("Network.setCookie", {
            "url": self.daemon.url, "name": "phosphord_token", "value": urllib.request.quote(TOKEN)})
        self.browser.get(self.daemon.url)
        self.await_picture()

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def find_all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return self.run("return document.querySelector(arguments[0])?.textContent ?? ''", selector)

    def await_text(self, selector, words):
        until(lambda: words in self.text(selector), f"{words!r} in {selector}")

    def glance(self):
        """The clock and the screen's pixels, at one instant."""
        clock, url = self.run("return [position.textContent, picture.toDataURL()]")
        return clock, pixels_at(url)

    def picture(self):
        return self.glance()[1]

    def await_picture(self, is_right=lambda pixels: pixels.max() > 100):
        until(lambda: is_right(self.picture()), "the right picture")

    def drop(self, files):
        """Contents under their names, all at once."""
        for name, content in files.items():
            (self.daemon.folder / name).write_bytes(content)
        self.drop_paths([self.daemon.folder / name for name in files])
        until(lambda: set(files) <= set(self.files()), f"{list(files)} in the list")

    def drop_paths(self, paths):
        """From a file manager, as only the browser itself can do it."""
        data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
        for kind in "dragEnter", "dragOver", "drop":
            event = {"type": kind, "x": 200, "y": 200, "data": data}
            self.browser.execute_cdp_cmd("Input.dispatchDragEvent", event)

    def files(self):
        """The kind of each file in the list, under its name."""
        rows = self.run("return [...document.querySelectorAll('#files p')].map("
                        "(row) => [...row.children].map((part) => part.textContent))")
        return {name: facts.split(" ")[0] for name, facts in rows}

    def click(self, selector):
        element = self.find(selector)
        self.unfold(element)
        self.run("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()

    def unfold(self, element):
        for fold in element.find_elements(By.XPATH, "ancestor::details[not(@open)]/summary"):
            fold.send_keys(Keys.ENTER)

    def pick(self, style):
        self.click(f"#styles [value={style}]")

    def style(self):
        return self.find("#styles [aria-pressed=true]").get_property("value")

    def seek(self, seconds):
        self.find("#scrubber").send_keys(Keys.HOME, Keys.PAGE_UP * (seconds // 10), Keys.RIGHT * (seconds % 10))

    def shows(self, name):
        """Whether a setting's control is offered, even if in a closed fold."""
        return not self.run("return arguments[0].closest('[hidden]') !== null", self.find(f"#set-{name}"))

    def thumbnails(self):
        until(lambda: self.find_all("#styles[aria-busy=false]"), "the thumbnails")
        urls = self.run("return [...document.querySelectorAll('#styles canvas')].map((c) => c.toDataURL())")
        return [pixels_at(url) for url in urls]

    def download(self, selector, name):
        until(lambda: self.find_all(selector), selector)
        self.click(selector)
        until((self.downloads / name).exists, f"the download {name}")
        return self.downloads / name

    def run_command(self):
        """Copies the command, and runs it where the files are."""
        self.browser.execute_cdp_cmd("Browser.grantPermissions", {
            "permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]})
        self.click("#copy")
        self.await_text("#copy", "Copied")
        line = self.run("return navigator.clipboard.readText()")
        environment = {**os.environ, "PHOSPHORD_TOKEN": TOKEN}
        subprocess.run(["sh", "-c", f"{line} -sS"], cwd=self.daemon.folder, env=environment, check=True)
        return line

    def set(self, **values):
        for name, value in values.items():
            control = self.find(f"#set-{name}")
            until(lambda name=name: self.shows(name), f"a control for {name}")
            self.unfold(control)
            if control.tag_name == "select":
                Select(control).select_by_value(value)
            else:
                control.send_keys(Keys.CONTROL, "a", Keys.NULL, str(value), Keys.TAB)

    def complaints(self):
        """What the console has shown since the last call."""
        return [entry["message"] for entry in self.browser.get_log("browser")]
