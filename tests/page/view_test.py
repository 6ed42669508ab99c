"""A live scope's view in headless Chromium, as a streaming program's browser source shows it."""

import base64
import http.client
import http.server
import io
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import unittest
from pathlib import Path

import numpy as np
from PIL import Image
from rig import CHROMIUM_FLAGS, PATIENCE_S, until
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

PROGRAM = sys.argv.pop(1)
TOKEN = "token-of-the-view"
WIDTH, HEIGHT = 320, 240
SCOPE = "/v1/scopes/main"
SETTINGS = f"?encoding=s16le&rate=48000&size={WIDTH}x{HEIGHT}&background=transparent&sigma=8"
PREFIX = "/studio"


class Daemon:
    """It comes back on the same port and state folder."""

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp())
        self.port = 0
        self.start()

    def start(self):
        log = self.folder / "log"
        with open(log, "w") as file:
            self.process = subprocess.Popen(
                [PROGRAM, "--listen", f"127.0.0.1:{self.port}", "--state-dir", self.folder / "state"],
                env={**os.environ, "PHOSPHORD_TOKEN": TOKEN}, stderr=file)
        self.port = int(until(lambda: re.search(r"listening on \S+:(\d+)", log.read_text()), "a daemon")[1])

    def stop(self):
        self.process.terminate()
        assert self.process.wait(PATIENCE_S) == 0

    def ask(self, method, path, body=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)
        try:
            connection.request(method, path, body, {"Authorization": f"Bearer {TOKEN}"})
            answer = connection.getresponse()
            assert answer.status < 300, answer.read()
            return answer.read()
        finally:
            connection.close()

    def draw_circle(self, radius):
        """Returns the last frame."""
        angles = np.arange(4000) * 2 * np.pi / 200
        samples = np.stack([np.cos(angles), np.sin(angles)], axis=1) * radius * 32767
        self.ask("POST", f"{SCOPE}/pcm", samples.astype("<i2").tobytes())
        return premultiplied(self.ask("GET", f"{SCOPE}/frame.png"))


class Proxy(http.server.BaseHTTPRequestHandler):
    """Serves the daemon under PREFIX alone, and passes bodies on in small pieces."""

    def do_GET(self):
        if not self.path.startswith(PREFIX + "/"):
            self.send_error(404)
            return
        connection = http.client.HTTPConnection("127.0.0.1", self.server.daemon_port)
        try:
            connection.request("GET", self.path.removeprefix(PREFIX), headers=dict(self.headers))
            answer = connection.getresponse()
            self.send_response(answer.status)
            for name in "Content-Type", "Content-Security-Policy":
                self.send_header(name, answer.getheader(name, ""))
            self.end_headers()
            while piece := answer.read1(11):
                self.wfile.write(piece)
        except ConnectionRefusedError:
            self.send_error(502)
        except (OSError, http.client.IncompleteRead):
            pass  # either side has gone
        finally:
            connection.close()

    def log_message(self, *_):
        pass


def premultiplied(png):
    pixels = np.asarray(Image.open(io.BytesIO(png)).convert("RGBA")).astype(float)
    pixels[..., :3] *= pixels[..., 3:] / 255
    return pixels


class ViewTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        options = webdriver.ChromeOptions()
        for flag in CHROMIUM_FLAGS:
            options.add_argument(flag)
        cls.browser = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        cls.addClassCleanup(cls.browser.quit)

    def setUp(self):
        self.daemon = Daemon()
        self.addCleanup(shutil.rmtree, self.daemon.folder)
        self.addCleanup(self.daemon.stop)
        self.browser.execute_cdp_cmd("Network.clearBrowserCookies", {})

    def visit(self, port, path):
        self.browser.get(f"http://127.0.0.1:{port}{path}")
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": WIDTH, "height": HEIGHT, "deviceScaleFactor": 1, "mobile": False})
        self.browser.execute_cdp_cmd("Emulation.setDefaultBackgroundColorOverride", {
            "color": {"r": 0, "g": 0, "b": 0, "a": 0}})

    def screen(self):
        return premultiplied(base64.b64decode(self.browser.execute_cdp_cmd("Page.captureScreenshot", {})["data"]))

    def await_circle(self, radius):
        frame = self.daemon.draw_circle(radius)
        self.assertGreater(frame[..., 3].max(), 100)
        self.assertEqual(frame[0, 0, 3], 0)
        until(lambda: np.abs(self.screen() - frame).max() <= 2, "the frame, with its transparency")

    def test_a_share_behind_a_proxy_is_transparent_and_comes_back_after_a_restart(self):
        proxy = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Proxy)
        proxy.daemon_port = self.daemon.port
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        self.addCleanup(proxy.server_close)
        self.addCleanup(proxy.shutdown)
        share = json.loads(self.daemon.ask("PUT", SCOPE + SETTINGS))["share"]
        self.visit(proxy.server_port, f"{PREFIX}{share}/view")
        self.await_circle(0.8)
        self.await_circle(0.5)

        self.daemon.stop()
        until(lambda: self.screen().max() == 0, "an empty view")
        self.daemon.start()
        self.await_circle(0.3)

    def test_it_waits_for_its_scope_and_follows_one_that_starts_afresh(self):
        self.browser.execute_cdp_cmd("Network.setCookie", {
            "url": f"http://127.0.0.1:{self.daemon.port}", "name": "phosphord_token", "value": TOKEN})
        self.visit(self.daemon.port, f"{SCOPE}/view")
        self.assertEqual(self.screen().max(), 0)
        self.daemon.ask("PUT", SCOPE + SETTINGS)
        self.await_circle(0.8)
        self.daemon.ask("PUT", f"{SCOPE}{SETTINGS}&fps=30&color=red")
        self.await_circle(0.4)

    def test_the_last_frame_of_an_ended_scope_stands_without_blinking(self):
        share = json.loads(self.daemon.ask("PUT", SCOPE + SETTINGS))["share"]
        self.visit(self.daemon.port, f"{share}/view")
        self.await_circle(0.8)
        self.browser.execute_script("""
            const surface = document.querySelector('canvas').getContext('bitmaprenderer');
            const transfer = surface.transferFromImageBitmap.bind(surface);
            window.shown = [];
            surface.transferFromImageBitmap = picture => { shown.push(picture !== null); transfer(picture); };""")
        self.daemon.ask("POST", f"{SCOPE}/pcm?end=true", b"")
        until(lambda: self.browser.execute_script("return shown.length") >= 4, "the stream, opened again")
        self.assertNotIn(False, self.browser.execute_script("return shown"))


unittest.main()
