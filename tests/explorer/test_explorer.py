"""The explorer, in headless Chromium."""

import csv
import json
import re
import shutil
import threading

import pytest
from playwright.sync_api import sync_playwright
from support import MARKUP, make_party_records

import synwalk
from synwalk.explorer.app import create_app, open_server
from synwalk.explorer.drawing import format_curve

URLS = (
    "/",
    "/?q=salty+boat",
    "/phrases",
    "/analogy?a=boat&b=sailor&c=barn",
    "/sentences?q=bank",
    "/search?q=salty+boat",
    "/compare?q=bank&by=party&anchor=boat",
    "/compare?by=party",
    "/synonyms",
    "/health",
    "/theory",
)
FIND_OFF_SCREEN_ELEMENTS = """
[...document.querySelectorAll('main :is(td, li, a, text, img, label, button, blockquote)')]
  .filter(element => {
    const box = element.getBoundingClientRect();
    return box.width && (box.left < 0 || box.right > innerWidth);
  }).map(element => element.textContent)
"""


@pytest.fixture(scope="module")
def page(parties):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    server = open_server(parties, None, 0)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    try:
        with sync_playwright() as driver:
            arguments = ["--disable-quic", "--disable-background-networking"]
            browser = driver.chromium.launch(executable_path=chromium, args=arguments)
            page = browser.new_page(base_url=f"http://127.0.0.1:{server.port}")
            page.set_default_timeout(120_000)
            yield page
            browser.close()
    finally:
        server.shutdown()


def download_csv(page, selector):
    with page.expect_download() as download:
        page.click(selector)
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file)), download.value.path()


def test_a_search_by_keyboard_gives_the_apis_neighbours(page, parties):
    page.goto("/")
    page.locator("input:focus").wait_for()
    page.keyboard.type("salty boat\n")
    page.wait_for_url("**/?q=salty+boat")
    model = synwalk.load(parties)
    for column, options in enumerate(
        [{}, {"method": "additive"}, {"method": "tensor", "weight": 1}]
    ):
        actual = page.locator("section").nth(column).locator("a").all_inner_texts()
        assert actual == [row.text for row in model.similar("salty boat", **options)]
    assert {"salty boat", "salty", "boat"} <= set(page.locator("svg text").all_text_contents())
    assert "adjective-noun" in page.inner_text("table")


@pytest.mark.parametrize("text", ["boat", "salty boat", "the judge hears the", "striped zebra"])
def test_counts_and_sentences_match_the_raw_text(page, text):
    pattern = re.compile(rf"\b{text}\b", re.IGNORECASE)
    expected = sum(len(pattern.findall(record["text"])) for record in make_party_records())
    page.goto(f"/?q={text}")
    assert page.inner_text("#counts b") == f"{expected:,}"
    if expected:
        page.click("a:text-matches('^All ')")
        assert page.locator("blockquote").count() == min(expected, 100)
        assert page.locator(".more").count() == (expected > 100)
        assert len(download_csv(page, "a:text('Download all')")[0]) == expected


def test_sentences_are_cited_by_their_fields(page):
    page.goto("/?q=bank")
    citation = page.locator("cite").first.inner_text()
    record = make_party_records()[int(citation.split()[1])]
    assert f"party: {record['party']} · year: {record['year']}" in citation


def test_the_page_says_how_it_read_the_query(page):
    page.goto("/?q=<b>Salty</b>+harbor+boat")
    assert page.locator(".reading span").all_inner_texts() == [
        "salty",
        "harbor (read as “harbour”)",
        "boat",
    ]
    assert "markup" in page.inner_text(".reading")
    page.goto("/analogy?a=harbor&b=boat&c=barn&infer=on")
    assert "harbor (read as “harbour”)" in page.inner_text("main")


def test_options_survive_a_click(page):
    page.goto("/?q=salty+harbor&hide=on")
    assert "harbor" in page.inner_text("[role=alert]")
    page.click("main a:text('harbour')")
    page.locator("section a").first.click()
    assert page.is_checked("[name=hide]")
    page.click(".more a")
    assert page.is_checked("[name=hide]")
    assert page.locator("section").first.locator("li").count() > 10


def test_a_comparison_matches_the_command_line(page, cli, parties):
    page.goto("/compare")
    assert page.input_value("[name=by]") == "party"
    page.fill("[name=q]", "boat")
    page.select_option("[name=by]", "year")
    page.fill("[name=width]", "100")
    page.click("button.secondary")
    groups = ["1800 to under 1900", "2000 to under 2100"]
    for group in groups:
        page.check(f"[name=only][value='{group}']")
    page.check("[name=control][value=party]")
    page.click("button:text-is('Compare')")
    options = "--by", "year", "--width", 100, "--control", "party", "--table", "groups", "--json"
    output = cli("compare", parties, "boat", *options, "--only", groups[0], "--only", groups[1])[1]
    expected = [json.loads(line) for line in output.splitlines()]
    assert page.inner_text("#p-value") == f"p = {expected[0]['p']:.3f}"
    assert page.locator("main img").evaluate("image => image.naturalWidth") > 0
    rows, _ = download_csv(page, "a:text('groups.csv')")
    assert [(row["group"], float(row["p"])) for row in rows] == [
        (row["group"], row["p"]) for row in expected
    ]
    page.locator("#groups .number a").last.click()
    years = re.findall(r"year: (\d+)", page.inner_text("main"))
    assert {year[:2] for year in years} == {"20"}


def test_messages_name_the_pages_controls(page):
    page.goto("/compare?q=boat&by=party&width=5")
    assert "“Bin width” needs numbers" in page.inner_text("[role=alert]")


def test_document_search_matches_the_api(page, parties):
    page.goto("/search?q=striped+zebra&ranker=bm25")
    expected = synwalk.Usage(parties).search("striped zebra", ranker="bm25")
    assert page.locator("blockquote").count() == len(expected) == 1
    assert f"document {expected[0].document}" in page.inner_text("blockquote")


def test_reviewed_synonyms_are_exported(page, parties, tmp_path):
    page.goto("/synonyms")
    for check_box in page.locator("[name=accept]:checked").element_handles():
        check_box.uncheck()
    page.locator("[name=accept]").nth(1).check()
    rows, path = download_csv(page, "button:text('Download')")
    assert [index for index, row in enumerate(rows) if row["accept"] == "True"] == [1]
    synwalk.export(parties, tmp_path / "rules.txt", "synonyms", pairs=path)
    rules = [line for line in (tmp_path / "rules.txt").read_text().splitlines() if line[0] != "#"]
    assert set(re.split(", | => ", rules[0])) == {rows[1]["term"], rows[1]["synonym"]}


def test_markup_stays_text(page):
    for url in ("/?q=zebra", "/compare?q=the&by=note", "/search?q=zebra"):
        page.goto(url)
        assert "<b>" in page.inner_text("main")
        assert not page.locator("script, blockquote b, td b").count()
    page.fill("[name=q]", f'"> {MARKUP}')
    page.click("button")
    assert page.input_value("[name=q]") == f'"> {MARKUP}'
    assert not page.locator("script").count()


@pytest.mark.parametrize("url", URLS)
def test_every_page_fits_a_phone_and_loads_only_from_here(page, url):
    page.set_viewport_size({"width": 380, "height": 700})
    assert page.goto(url).ok
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    assert page.evaluate(FIND_OFF_SCREEN_ELEMENTS) == []
    assert all(label.bounding_box()["height"] >= 12 for label in page.locator("text:visible").all())
    resources = page.evaluate("performance.getEntriesByType('resource').map(entry => entry.name)")
    assert resources
    assert all(name.startswith("http://127.0.0.1:") for name in resources)


def test_the_analogy_hint_is_one_that_the_model_solves(tmp_path):
    rows = ["man 1 0 0", "woman 0 1 0", "king 1 0 1", "queen 0 1 1", "tree 1 1 -1"]
    for name, lines in {"solved": rows, "unsolved": rows[:3] + rows[4:]}.items():
        (tmp_path / name).write_text("\n".join(lines))
        html = create_app(tmp_path / name, None).test_client().get("/analogy").text
        assert ("man, king and woman" in html) == (name == "solved")


def test_a_small_change_of_loss_is_drawn_small():
    heights = [float(point.split(",")[1]) for point in format_curve([0.245, 0.25]).split()]
    assert heights[0] - heights[1] == pytest.approx(1)  # of 50


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("127.0.0.1", 200), ("other.test", 400), ("localhost.other.test", 400)],
)
def test_other_host_names_are_refused(parties, host, status):
    client = create_app(parties, None).test_client()
    for url in ("/?q=boat", "/sentences.csv?q=boat"):
        response = client.get(url, headers={"Host": host})
        assert (response.status_code, "boat" in response.text) == (status, status == 200)


def test_a_model_without_its_corpus_says_what_is_missing(parties, tmp_path):
    synwalk.export(parties, tmp_path / "v", rows="words")
    for path in (shutil.copytree(parties, tmp_path / "m"), tmp_path / "v"):
        client = create_app(path, None).test_client()
        assert "Counts and sentences are not available" in client.get("/?q=salty+boat").text
        for url in URLS:
            needs_corpus = url.startswith(("/compare", "/sentences", "/search"))
            needs_model = url in ("/phrases", "/theory") and path.is_file()
            assert client.get(url).status_code == (400 if needs_corpus or needs_model else 200), url


def test_a_port_in_use_is_an_error(cli, parties):
    server = open_server(parties, None, 0)
    assert server.socket.getsockname()[0] == "127.0.0.1"
    status, _, err = cli("explore", parties, "--port", server.port)
    server.server_close()
    assert (status, "--port 0" in err) == (2, True)
