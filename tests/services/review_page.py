"""Driving `knowledge review` in Chromium. Screenshots go to build/screenshots/."""

import json
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import KNOWLEDGE, PROJECT, commit, fact_file

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@contextmanager
def review(store, undo):
    """Its address and its process."""
    command = [KNOWLEDGE, "review", "--store", store.root, "--json", "--undo", str(undo)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield json.loads(process.stdout.readline())["url"], process
        finally:
            process.terminate()


@contextmanager
def opened(browser, store, undo=600, **look):
    """With the default `undo`, decisions are carried out when the review stops, at the end of the block."""
    look = {"viewport": {"width": 1280, "height": 800}, **look}
    with review(store, undo) as (url, process), browser.new_context(**look) as tab:
        page, errors = tab.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(url)
        page.process = process
        yield page
        sent(page)
        assert not errors


def sent(page):
    """Wait until the server has the last decision."""
    page.evaluate("import('./page.js').then((page) => page.work)")


def at(page, claim):
    expect(page.locator(".fact .claim").first).to_have_text(claim)
    expect(page.locator("#card")).to_have_attribute("aria-busy", "false")


def keys(page, *names):
    for name in names:
        page.keyboard.press(name)


def button(page, key):
    return page.locator(f"#keys [name='{key}']")


def press(page, *names):
    """Each key, once the page offers it."""
    for name in names:
        expect(button(page, name)).to_be_enabled()
        page.keyboard.press(name if name[1:] else name.lower())


def reword(page, text):
    press(page, "E")
    keys(page, "Control+a")
    page.keyboard.insert_text(text)
    keys(page, "Enter")


def says(page, text):
    expect(page.locator("#status")).to_contain_text(text)


def shot(page, name):
    page.screenshot(path=PROJECT / "build" / "screenshots" / f"review-{name}.png")


def propose(store, monkeypatch, *texts):
    for minute, (topic, text, *evidence) in enumerate(texts):
        monkeypatch.setenv("KNOWLEDGE_NOW", f"2026-06-10T12:{minute:02}:00Z")
        store.proposals.propose(text, topic=topic, evidence=evidence, source="agent session")


def commit_stale(store, texts):
    files = {}
    for name, text in texts.items():
        files |= {path: data.replace("2026-06-01", "2020-01-01") for path, data in fact_file(name, text).items()}
    commit(store.root, files)


def served(store):
    return sorted(fact.body for fact in store.facts.list())
