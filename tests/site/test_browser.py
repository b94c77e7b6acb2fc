import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from site_boards import entered


@pytest.fixture
def page(tmp_path):
    browser = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not browser:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium on the PATH")
    site, problems = tmp_path / "site", []
    entered(
        site,
        name="<script>alert(1)</script>",
        attacks=["mean", "blind"],
        defenses=["none", "wipe", {"name": "shift", "by": 0.5}],
    )
    entered(site, attacks=["mean"], defenses=["rotate"])
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser).new_context(offline=True).new_page()
        page.on("console", lambda message: problems.append(message.text))
        for event in ("pageerror", "requestfailed", "dialog"):
            page.on(event, problems.append)
        page.goto((site / "index.html").as_uri())
        page.get_by_role("link", name="<script>alert(1)</script>").click()
        page.wait_for_load_state()
        yield page
    assert problems == []


def defenses(page):
    return [text.split()[0] for text in page.locator("#defenses tr:not([hidden]) .name").all_inner_texts()]


def test_tables_sort_and_filter_by_mouse_and_keyboard_and_links_lead_to_files(page):
    assert defenses(page) == ["wipe", "none", "shift", "rotate"]
    page.locator("#defenses").get_by_role("button", name="Defense").click()
    assert defenses(page) == ["none", "rotate", "shift", "wipe"]
    page.locator("#defenses").get_by_role("button", name="Rank in band").focus()
    page.keyboard.press("Enter")
    page.keyboard.press("Space")
    assert defenses(page) == ["shift", "none", "wipe", "rotate"]  # the unranked one stays last
    assert page.locator("[aria-sort=descending]").inner_text() == "Rank in band"
    page.locator("#defenses").get_by_label("Filter").fill("INCOMPLETE")
    assert (defenses(page), page.locator("#defenses output").inner_text()) == (["rotate"], "1 of 4")

    assert page.evaluate("document.images[0].naturalWidth") > 100
    links = page.eval_on_selector_all("a", "links => links.map(link => decodeURIComponent(link.pathname))")
    assert len(links) > 10
    assert all(map(os.path.isfile, links))
    page.get_by_role("link", name="All boards").click()
    assert page.locator("h1").inner_text() == "Re-identification leaderboards"


def test_a_phone_in_the_dark_needs_no_sideways_scrolling_and_can_still_sort(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(
        "[document.documentElement, ...document.querySelectorAll('.scroll')].every(e => e.scrollWidth <= 360)"
    )
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 20, 20)"
    page.locator("#defenses").get_by_role("button", name="Defense").click()
    assert defenses(page)[0] == "none"
