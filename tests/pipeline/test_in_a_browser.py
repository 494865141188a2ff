"""The report and `stylecap browse`, in headless Chromium, at a desktop's width and a phone's."""

import os
import re
import shutil
import signal
from contextlib import contextmanager

import psutil
import pytest
import requests
from playwright.sync_api import expect, sync_playwright

from stylecap.inspection.votes import QUESTIONS, read_votes
from tests.clips import write_clip
from tests.pipeline.installing import HOSTILE_CAPTION, HOSTILE_STYLE

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("own")]

WIDTHS = (1280, 375)
NO_OTHER_HOST = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
INJECTED = "img[src='x'], [onerror], b[onclick], .sheet script, .sheet i:text-is('sad')"

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[NO_OTHER_HOST])


@contextmanager
def opened(browser, url, width):
    """Fails if the page runs an alert, asks for anything elsewhere, or is wider than its window."""
    page, alerts, asked = browser.new_page(viewport={"width": width, "height": 800}), [], []
    page.on("dialog", lambda dialog: alerts.append(dialog.message) or dialog.dismiss())
    page.route(
        "**",
        lambda r: (
            r.continue_()
            if r.request.url.startswith(url)
            else asked.append(r.request.url) or r.abort()
        ),
    )
    page.goto(url)
    yield page
    assert (alerts, asked, page.locator(INJECTED).count()) == ([], [], 0)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.close()


@pytest.mark.parametrize("width", WIDTHS)
def test_the_report_stands_alone_and_shows_every_model(own, browser, tmp_path, width):
    shutil.copy(own.folder / "reports/index.html", tmp_path)
    with opened(browser, (tmp_path / "index.html").as_uri(), width) as page:
        sections = page.locator("section").evaluate_all("all => all.map(each => each.id)")
        assert (
            " ".join(sections) == "scores gallery extremes attention mined sentences graphs curves"
        )
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 64)")
        scores, gallery = (page.locator(name).text_content() for name in ("#scores", "#gallery"))
        for model in ("saco", "memcap", "baselines/showtell"):
            assert f"{own.json(f'reports/{model}/metrics.json')['romantic']['cider']:.1f}" in scores
            assert any(
                r["caption"] in gallery for r in own.json(f"reports/{model}/captions/romantic.json")
            )
        assert "55.8" in scores  # SACO's paper
        assert HOSTILE_STYLE in gallery
        assert HOSTILE_CAPTION in gallery


@pytest.fixture(scope="module")
def app(own):
    process = own.start("exec stylecap browse")
    try:
        said = ""
        while not (found := re.search(r"http://127\.0\.0\.1:\d+/", said)):
            said += (line := process.stdout.readline())
            assert line, said
        listening = [
            c for c in psutil.Process(process.pid).net_connections() if c.status == "LISTEN"
        ]
        assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
        yield found[0]
    finally:
        os.killpg(process.pid, signal.SIGKILL)
    assert "Traceback" not in process.communicate()[0]


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def test_the_app_sends_no_analytics_and_answers_to_no_other_name(app):
    assert requests.get(f"{app}config").json()["analytics_enabled"] is False
    assert requests.get(app, headers={"Host": "elsewhere.test"}).status_code == 400


def test_a_dropped_photo_and_a_region_of_it_get_the_commands_captions(own, browser, app, tmp_path):
    photo = shutil.copy(min((own.folder.parent / "my photos/images").iterdir()), tmp_path / "a.jpg")
    with opened(browser, app, WIDTHS[0]) as page:
        page.locator("#upload input[type=file]").set_input_files(photo)
        for corner, hint in (
            ({"x": 30, "y": 20}, "opposite corner."),
            ({"x": 150, "y": 110}, "framed part"),
        ):
            page.locator("#shown img").click(position=corner)
            expect(page.get_by_text(hint)).to_be_visible()
        page.get_by_role("button", name="Write captions").click()
        expect(page.locator("#written .caption")).to_have_count(3)
        region = re.search(r"region ([\d,]+)", page.locator("#written").inner_text())[1]
        command = f"stylecap caption {photo} --style romantic --region {region} 2>/dev/null"
        assert (
            page.locator("#written .caption").last.inner_text()
            == own.run(command).split("\t")[1].strip()
        )


def test_a_pasted_voice_takes_the_models_place(own, browser, app, tmp_path):
    photo = shutil.copy(min((own.folder.parent / "my photos/images").iterdir()), tmp_path / "a.jpg")
    with opened(browser, app, WIDTHS[1]) as page:
        page.locator("#upload input[type=file]").set_input_files(photo)
        expect(page.locator("#shown img")).to_be_visible()
        page.locator("#voice textarea").fill("Fine.\n" + "word " * 101)
        page.get_by_role("button", name="Write captions").click()
        expect(page.locator("#written")).to_contain_text("line 2: over 100 words")


def test_a_dropped_clip_is_shown_and_gets_the_commands_caption(own, browser, app, tmp_path):
    clip = write_clip(tmp_path / "a.mp4")
    with opened(browser, app, WIDTHS[0]) as page:
        page.locator("#upload input[type=file]").set_input_files(clip)
        expect(page.locator("#shown img")).to_be_visible()
        page.get_by_role("button", name="Write captions").click()
        expect(page.locator("#written .caption")).to_have_count(3)
        written = page.locator("#written .caption").last.inner_text()
    assert f"\t{written}" in own.run(f"stylecap caption {clip} --style romantic 2>/dev/null")


@pytest.mark.parametrize("width", WIDTHS)
def test_photos_and_artifacts_can_be_searched(browser, app, width):
    with opened(browser, app, width) as page:
        open_tab(page, "Photos")
        expect(page.locator("#found")).to_contain_text("24 found")
        page.get_by_label("Search names").fill("0001.jpg")
        page.keyboard.press("Enter")
        expect(page.locator("#found button")).to_have_count(1)
        page.locator("#found button").click()
        expect(page.locator("#photo")).to_contain_text(HOSTILE_CAPTION)
        assert page.locator(INJECTED).count() == 0
        open_tab(page, "Artifacts")
        expect(page.locator("#status")).to_contain_text("data/features")
        page.get_by_label("Take a sentence apart").fill("a red car stands on the grass")
        page.keyboard.press("Enter")
        expect(page.locator("#sentence svg")).to_contain_text("car")
        page.get_by_label("Read MemCap's memory").fill("romantic 3")
        page.keyboard.press("Enter")
        expect(page.locator("#slots")).to_contain_text("Slot 3")


def test_votes_are_blind_saved_at_once_and_carried_on_from(own, browser, app):
    for number, width in enumerate(WIDTHS, start=1):
        with opened(browser, app, width) as page:
            open_tab(page, "Vote")
            page.get_by_label("Your name").fill("a test")
            page.get_by_role("button", name="Start").click()
            expect(page.locator("#ballot")).to_contain_text(f"{number} of")
            assert not re.search("saco|memcap", page.locator("#ballot .sheet").inner_text())
            shown = page.locator("#ballot .caption").all_inner_texts()
            for question, answer in enumerate(("A", "B", "Cannot tell")):
                page.get_by_role("radio", name=answer, exact=True).nth(question).check()
            page.get_by_role("button", name="Cast vote").click()
            expect(page.locator("#ballot")).to_contain_text(f"{number + 1} of")
            vote = read_votes(own.folder / "votes.jsonl")[number - 1]
            assert list(vote.ballot.captions) == shown
            assert vote.winners == dict(zip(QUESTIONS, [*vote.ballot.models, None], strict=True))
            page.get_by_role("button", name="Sum up").click()
            expect(page.locator("#votes")).to_contain_text("engagingness")
    assert [row["votes"] for row in own.inspect("votes")] == [2, 2, 0]
