"""The report and `stylecap browse`, in headless Chromium, at a desktop's width and a phone's."""

import os
import re
import shutil
import signal
import socket
from contextlib import ExitStack, contextmanager
from statistics import fmean

import psutil
import pytest
import requests
from playwright.sync_api import expect, sync_playwright

from stylecap.ui.inspection.votes import QUESTIONS, read_votes
from tests.clips import write_clip
from tests.pipeline.installing import HOSTILE_CAPTION, HOSTILE_STYLE

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("own")]

WIDTHS = (1280, 375)
NO_OTHER_HOST = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
INJECTED = "img[src='x'], [onerror], b[onclick], .sheet script, .sheet i:text-is('sad')"
LEFT_EDGES = "rows => rows.map(row => [...row.cells].map(c => c.getBoundingClientRect().x).join())"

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
        assert " ".join(sections) == (
            "scores confusion gallery extremes attention mining mined sentences graphs curves"
        )
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 64)")
        scores, gallery = (page.locator(name).text_content() for name in ("#scores", "#gallery"))
        for model in ("saco", "memcap", "baselines/showtell"):
            assert f"{own.json(f'reports/{model}/metrics.json')['romantic']['cider']:.1f}" in scores
            assert any(
                r["caption"] in gallery for r in own.json(f"reports/{model}/captions/romantic.json")
            )
        assert "Table 2" not in page.content()  # the papers have no row for these data
        assert HOSTILE_STYLE in gallery
        assert HOSTILE_CAPTION in gallery
        assert "\x1b" not in page.content()
        table = page.locator("#scores .scroll", has_text="stock endings").first
        table.evaluate("box => box.scrollTo(1000, 0)")
        assert len(set(table.locator("tr").evaluate_all(LEFT_EDGES))) == 1


@contextmanager
def serving(own, port):
    """Behind a proxy that refuses every connection, and with no exception made for loopback."""
    process = own.start(f"exec env -u no_proxy -u NO_PROXY stylecap browse --port {port}")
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
    assert "Traceback" not in said + process.communicate()[0]


@pytest.fixture(scope="module")
def server(own):
    """Its address, and a function that starts it again."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with ExitStack() as running:

        def start():
            running.close()
            return running.enter_context(serving(own, port))

        yield start(), start


@pytest.fixture
def app(server):
    return server[0]


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def test_the_app_sends_no_analytics_and_answers_to_no_other_name(app):
    assert requests.get(f"{app}config").json()["analytics_enabled"] is False
    assert requests.get(app, headers={"Host": "elsewhere.test"}).status_code == 400


def test_a_dropped_photo_and_a_region_of_it_get_the_commands_captions(own, browser, app, tmp_path):
    photo = shutil.copy(min((own.folder.parent / "my photos/images").iterdir()), tmp_path / "a.jpg")
    with opened(browser, app, WIDTHS[0]) as page:
        page.locator("#upload input[type=file]").set_input_files(photo)
        expect(page.locator("#shown img")).to_be_visible()
        box = page.locator("#shown img").bounding_box()
        for x, y in ((30, 20), (150, 110)):  # with no pause for the server
            page.mouse.click(box["x"] + x, box["y"] + y)
        page.get_by_role("button", name="Write captions").click()
        expect(page.locator("#written .caption")).to_have_count(3)
        region = re.search(r"region ([\d,]+)", page.locator("#written").inner_text())[1]
        assert list(map(int, region.split(","))) == pytest.approx([30, 20, 150, 110], abs=1)
        command = f"stylecap caption {photo} --style romantic --region {region} 2>/dev/null"
        assert (
            page.locator("#written .caption").last.inner_text()
            == own.run(command).split("\t")[1].strip()
        )
        page.get_by_role("button", name="Whole photo").click()
        expect(page.locator("#written .caption")).to_have_count(0)


def test_the_chosen_styles_outlast_the_model_and_the_captions_go_with_the_photo(
    own, browser, app, tmp_path
):
    photo = shutil.copy(min((own.folder.parent / "my photos/images").iterdir()), tmp_path / "a.jpg")
    (broken := tmp_path / "my notes.jpg").write_text("no photo")
    with opened(browser, app, WIDTHS[0]) as page:
        page.locator("#upload input[type=file]").set_input_files(photo)
        expect(page.locator("#shown img")).to_be_visible()
        page.locator(".token", has_text="humorous").locator(".token-remove").click()
        for label, option in (("Styles", "factual"), ("Model", "models/memcap")):
            page.get_by_label(label, exact=True).click()
            page.get_by_role("option", name=option).click()
            page.get_by_role("heading", name="stylecap").click()
        expect(page.locator("#written")).to_contain_text("memcap does not write in: factual.")
        page.get_by_role("button", name="Write captions").click()
        expect(page.locator("#written .busy")).to_be_visible()
        expect(page.locator("#written")).to_contain_text("By models/memcap, of a.jpg")
        assert page.locator("#written .label").all_text_contents() == [HOSTILE_STYLE, "romantic"]
        page.locator("#upload").get_by_label("Clear").click()
        expect(page.locator("#written .caption")).to_have_count(0)
        page.locator("#upload input[type=file]").set_input_files(broken)
        expect(page.locator("#unreadable .mistake")).to_have_text(re.compile("^my notes.jpg: "))
        page.get_by_role("button", name="Write captions").click()
        expect(page.locator("#written .mistake")).to_have_text(re.compile("^my notes.jpg: "))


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


def search(page, label, words):
    page.get_by_label(label).fill(words)
    page.keyboard.press("Enter")


@pytest.mark.parametrize("width", WIDTHS)
def test_any_photo_opens_with_its_captions_and_neighbours(own, browser, app, width):
    with opened(browser, app, width) as page:
        open_tab(page, "Photos")
        hits = page.locator("#found .thumbnail")
        expect(hits).to_have_count(24)
        page.get_by_label("Worst first").check()
        expect(page.locator("#found")).to_contain_text("have no score")
        scores = list(map(float, hits.locator("b").all_inner_texts()))
        assert scores == sorted(scores)
        assert fmean(scores) == pytest.approx(
            own.json("reports/saco/metrics.json")["all"]["cider"], abs=0.06
        )
        hits.first.click()
        expect(page.locator("#photo h3").first).to_be_in_viewport()
        expect(page.locator("#mined")).to_contain_text("SACO mines for training photos")
        name = page.locator("#similar .thumbnail span").first.inner_text()
        page.locator("#similar .thumbnail").first.click()
        expect(page.locator("#photo h3").first).to_contain_text(f"{name} · train")
        expect(page.locator("#captions")).to_contain_text("showtell · romantic · written on demand")
        expect(page.locator("#photo")).to_contain_text(HOSTILE_CAPTION)
        assert page.locator("#mined .neighbour").count() > 1
        assert page.evaluate("photo.scrollWidth <= photo.clientWidth")
        assert "\x1b" not in page.locator("#photo").inner_html()
        search(page, "Search names", "0001.JPG")
        expect(hits).to_have_count(1)
        search(page, "Search names", "001.jpg")
        expect(page.locator("#found")).to_contain_text("No photo has")


@pytest.mark.parametrize("width", WIDTHS)
def test_artifacts_can_be_searched_while_they_load(browser, app, width):
    with opened(browser, app, width) as page:
        open_tab(page, "Artifacts")
        search(page, "Search the artifacts", "FEATURES data")
        expect(page.locator("#status td.text")).to_have_text([re.compile("^data/features")])
        search(page, "Search the artifacts", "feature")
        expect(page.locator("#status")).to_contain_text("No artifact has")
        search(page, "Take a sentence apart", "a red car stands on the grass")
        expect(page.locator("#tree svg")).to_contain_text("nsubj")
        expect(page.locator("#graph svg")).to_contain_text("car")
        search(page, "Read MemCap's memory", "Romantic 3")
        expect(page.locator("#slots")).to_contain_text("Slot 3")


def cast(page, *answers):
    """Returns the captions that were voted on."""
    shown, whose = page.locator("#ballot .caption").all_inner_texts(), page.locator(".whose")
    before = whose.inner_text()
    for question, answer in enumerate(answers):
        page.get_by_role("radio", name=answer, exact=True).nth(question).check()
    page.get_by_role("button", name="Cast vote").click()
    expect(page.locator("#ballot")).not_to_contain_text(before)
    return shown


def test_a_ballot_follows_its_rater_through_changes_a_restart_and_a_reload(own, browser, server):
    app, restart = server
    with opened(browser, app, WIDTHS[0]) as page:
        open_tab(page, "Vote")
        ballot = page.locator("#ballot")
        page.get_by_label("Your name").fill("another")
        expect(ballot).to_contain_text("for another, on memcap and saco")
        page.get_by_label("Your name").fill("A Test")
        page.get_by_label("memcap").uncheck()
        page.get_by_label("references").check()
        expect(ballot).to_contain_text("for A Test, on references and saco")
        restart()
        shown = cast(page, "A", "B", "Cannot tell")
        (vote,) = read_votes(own.folder / "votes.jsonl")
        assert (vote.rater, list(vote.ballot.captions)) == ("A Test", shown)
        assert set(vote.ballot.models) == {"references", "saco"}
        assert vote.winners == dict(zip(QUESTIONS, [*vote.ballot.models, None], strict=True))
        page.reload()
        open_tab(page, "Vote")
        expect(ballot).to_contain_text(re.compile(r"Ballot 2 .* A Test, on references and saco"))
        page.get_by_label("Your name").fill("a test")
        expect(ballot).to_contain_text(re.compile(r"Ballot 2 .* a test"))
    assert [row["votes"] for row in own.inspect("votes")] == [1, 1, 0]


def test_a_reading_shows_one_caption_at_a_time_and_is_summed(own, browser, app):
    with opened(browser, app, WIDTHS[1]) as page:
        open_tab(page, "Vote")
        page.get_by_label("One caption at a time").check()
        page.get_by_label("Your name").fill("a reader")
        expect(page.locator("#ballot")).to_contain_text("on memcap, references and saco")
        page.get_by_role("button", name="Cast vote").click()
        expect(page.locator("#note")).to_contain_text("Answer all three questions")
        shown = [cast(page, "Yes", truth, "Yes") for truth in ("Yes", "No", "No")]
        marks = read_votes(own.folder / "votes.jsonl")[-3:]
        assert [[mark.ballot.caption] for mark in marks] == shown
        assert [mark.answers["true"] for mark in marks] == [True, False, False]
        page.get_by_role("button", name="Sum up").click()
        expect(page.locator("#votes")).to_contain_text("references, one at a time")
    good = {row["model"]: row["wins"] for row in own.inspect("votes") if row["question"] == "good"}
    assert good == {mark.ballot.model: 100 * mark.answers["true"] for mark in marks}
