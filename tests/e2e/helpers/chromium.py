"""Opens pages in a real browser."""

import json
import os
import shutil

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync
--disable-background-networking --disable-component-update"""


def start():
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in FLAGS.split() + (["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    options.set_capability(
        "goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"}
    )
    service = Service(shutil.which("chromedriver"))
    return webdriver.Chrome(service=service, options=options)


def open_page(browser, path, width=1280, scheme="light"):
    screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
    browser.get_log("performance")
    browser.get(path.as_uri())


def requests(browser):
    log = [json.loads(entry["message"]) for entry in browser.get_log("performance")]
    sent = [e["message"] for e in log if e["message"]["method"].endswith("WillBeSent")]
    return [event["params"]["request"]["url"] for event in sent]
