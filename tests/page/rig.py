"""A daemon with a token, headless Chromium, and the gestures of someone at the page."""

import io
import json
import os
import re
import shutil
import subprocess
import tarfile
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
from selenium.webdriver.support.ui import WebDriverWait

TOKEN = "s3cret;=%41+/token-of-the-page"  # with what a cookie cannot hold as it is
PATIENCE_S = 60

CHROMIUM_FLAGS = [
    "--headless=new",
    "--no-sandbox",  # which root cannot have
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--mute-audio",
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


def frames_of(tar):
    with tarfile.open(fileobj=io.BytesIO(tar)) as members:
        return np.stack([pixels_of(members.extractfile(member).read()) for member in members])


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
        options.add_experimental_option("prefs", {"download.default_directory": str(self.downloads)})
        options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
        self.browser = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        self.run = self.browser.execute_script

    def resize(self, width, height, density=1, touch=False):
        metrics = {"width": width, "height": height, "deviceScaleFactor": density, "mobile": touch}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": touch})

    def open(self):
        """With the token, and until the first picture is there."""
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
        with urllib.request.urlopen(url) as data:
            return clock, pixels_of(data.read())

    def picture(self):
        return self.glance()[1]

    def await_picture(self, is_right=lambda pixels: pixels.max() > 100):
        until(lambda: is_right(self.picture()), "the right picture")

    def drop(self, name, content):
        """As from a file manager, which only the browser itself can do."""
        path = self.daemon.folder / name
        path.write_bytes(content)
        data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
        for kind in "dragEnter", "dragOver", "drop":
            event = {"type": kind, "x": 200, "y": 200, "data": data}
            self.browser.execute_cdp_cmd("Input.dispatchDragEvent", event)
        until(lambda: self.text("#source-name") == name and "B" in self.text("#source-facts"), name)

    def set(self, **values):
        """By keyboard."""
        for name, value in values.items():
            control = self.find(f"#set-{name}")
            for fold in control.find_elements(By.XPATH, "ancestor::details[not(@open)]/summary"):
                fold.send_keys(Keys.ENTER)
            clear = [Keys.CONTROL, "a", Keys.NULL] if control.tag_name == "input" else []
            control.send_keys(*clear, str(value), Keys.TAB)

    def complaints(self):
        """What the console has shown since the last call."""
        return [entry["message"] for entry in self.browser.get_log("browser")]
