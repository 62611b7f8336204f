"""A real browser that can reach one site and nothing else."""

import shutil
import threading
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from knowledge_lake.site import preview

QUIET = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


@contextmanager
def chromium():
    with sync_playwright() as web:
        yield web.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@contextmanager
def served(folder):
    with preview.server(folder, 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@contextmanager
def visiting(browser, url, **options):
    """A page, and a list of its faults: errors, dialogs, failed requests and attempts to leave `url`."""
    faults = []

    def route(route):
        if route.request.url.startswith(url):
            return route.continue_()
        faults.append(f"outside request: {route.request.url}")
        return route.abort()

    with browser.new_context(base_url=url, **options) as context:
        context.route("**/*", route)
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append("dialog"), dialog.dismiss()))
        page.on("response", lambda response: response.status >= 400 and faults.append(response.url))
        yield page, faults


def search(page, words, timeout=30_000):
    """Type into the search box, and give the result list once it has an answer."""
    page.get_by_role("searchbox", name="Search").fill(words)
    expect(page.locator(".kl-results")).to_have_attribute("data-query", words, timeout=timeout)
    return page.locator(".kl-results")
