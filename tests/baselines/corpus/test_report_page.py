import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from giuria_baselines.corpus.boundaries import read_boundaries
from giuria_baselines.corpus.exploration import explore_corpus
from giuria_baselines.corpus.reading import read_corpus


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_the_report_works_in_a_sandbox_on_a_phone(posts, boundaries, edges):
    hostile = "</script><b id=injected>"
    # Every JavaScript object already has a key called `constructor`.
    posts = posts.replace(b"zorghi", hostile.encode()).replace(b"friuli", b"constructor")
    corpus = read_corpus(
        posts.replace(b"treno", b"constructor"), model_labelled=True, positive_name="constructor"
    )
    shapes = [read_boundaries(boundaries.replace(b"Friuli-Venezia Giulia", b"constructor"))]
    report = explore_corpus(
        corpus, title=hostile, boundaries=shapes, edges=[edges], organisers=True
    ).to_html()
    headers = {"Content-Type": "text/html", "Content-Security-Policy": "sandbox allow-scripts"}
    requests, errors = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 375, "height": 700})
        page.route("**/*", lambda route: route.fulfill(body=report, headers=headers))
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: errors.append(message.text))
        page.goto("http://localhost/report")

        expect(page.locator(".chart svg")).to_have_count(5, timeout=30_000)
        expect(page.locator("#volume .role-axis-label").first).to_contain_text("2023")
        expect(page.locator("#volume .role-legend")).to_contain_text("constructor")
        expect(page.locator("header")).to_contain_text("Model-labelled")
        expect(page.locator("#target-table")).to_contain_text(hostile)
        assert "zorgo" not in page.locator("main").text_content()
        page.get_by_role("button", name="Show the words").click()
        page.locator("#weird").get_by_role("button", name="zorgo").click()
        expect(page.locator("#network-title")).to_have_text("Network of “zorgo”")
        expect(page.locator("#network svg")).to_contain_text("via")
        page.get_by_label("Colour scale").select_option("median")
        expect(page.locator(".cartogram svg")).to_contain_text("median")
        assert page.locator("#injected, img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        browser.close()
    assert (requests, errors) == (["http://localhost/report"], [])
