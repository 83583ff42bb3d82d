"""The report, in a real browser with no network."""

import os
import shlex
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import edgewright as ew
from edgewright.testing import Table

NAMES = ["<b>x</b>", "=A1", "</script><img src=x onerror=alert(1)>", "%{x} &amp;", "delta"]
FLAGS = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS.split(), chromium_sandbox=False)


@pytest.fixture
def visit(browser):
    """Opens a folder's report, and afterwards checks that it raised no error and asked for nothing."""
    context, faults = browser.new_context(offline=True, viewport={"width": 1200, "height": 1000}), []

    def opened(folder):
        page, address = context.new_page(), (folder / "report.html").as_uri()
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda each: each.url.startswith((address, "data:", "blob:")) or faults.append(each.url))
        page.goto(address)
        page.wait_for_selector("body[data-ready]")
        return page

    yield opened
    context.close()
    assert faults == []


@pytest.fixture
def report(tmp_path, command, visit):
    frame = pd.DataFrame(Table(5, 300).values, [f"<i>{k}</i>" for k in range(300)], NAMES)
    frame.iloc[7] = [30, -30, 30, -30, 30]
    frame.to_csv(path := tmp_path / "my <u>data.csv")
    assert command("fit", path, "--out", tmp_path / "out", "--bootstrap", 4, "--jobs", 1)[0] == 0
    return visit(tmp_path / "out")


def drawn_edges(page):
    """The segments that are really in the picture, apart from the faint ones."""
    paths = page.locator("#graph .trace.scatter").evaluate_all(
        "all => all.map(trace => trace.style.opacity > 0.1 ? trace.querySelectorAll('.js-line').length : 0)"
    )
    return sum(paths)


def test_names_stay_text_and_every_section_is_drawn(report):
    assert report.locator("#graph .textpoint text").all_text_contents() == [*NAMES[:2], NAMES[2][:23] + "…", *NAMES[3:]]
    assert set(report.locator("#matrix .ytick text").all_text_contents()) == set(NAMES)
    assert report.locator("body b, body i, body u, body img").count() == 0
    expect(report.locator("#outlier-rows")).to_contain_text("9<i>7</i>")
    assert drawn_edges(report) == report.locator("#stability .point").count() == 4
    assert report.locator("#selection .point").count() > 5
    expect(report.locator("#group")).to_be_hidden()


def test_filtering_searching_and_clicking(report):
    report.fill("#search", "DEL")
    expect(report.locator("#edges-title")).to_have_text("1 edge of delta")
    assert drawn_edges(report) == 1
    report.fill("#search", "")
    box = report.locator("#graph .point").nth(1).bounding_box()
    report.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, delay=100)
    expect(report.locator("#edges-title")).to_have_text("2 edges of =A1")
    report.fill("#search", "")
    report.fill("#strength", "100")
    expect(report.locator("#shown")).to_contain_text("1 of 4 edges")
    assert drawn_edges(report) == 1


def test_panning_and_zooming_survive_a_redraw(report):
    def span():
        return np.array(report.evaluate("document.getElementById('graph').layout.xaxis.range"))

    first, box = span(), report.locator("#graph").bounding_box()
    report.mouse.move(box["x"] + 300, box["y"] + 100)
    report.mouse.down()
    report.mouse.move(box["x"] + 400, box["y"] + 100, steps=4)
    report.mouse.up()
    report.wait_for_timeout(300)
    assert (span() < first).all()
    report.mouse.wheel(0, -300)
    report.wait_for_timeout(500)
    zoomed = span()
    assert np.ptp(zoomed) < 0.99 * np.ptp(first)
    report.fill("#strength", "10")
    np.testing.assert_allclose(span(), zoomed)


def test_the_command_on_the_page_repeats_the_fit(report, command, tmp_path):
    program, *arguments = shlex.split(report.text_content("#command"))
    before = (tmp_path / "out/edges.csv").read_bytes()
    os.remove(tmp_path / "out/edges.csv")
    assert (program, command(*arguments)[0]) == ("edgewright", 0)
    assert (tmp_path / "out/edges.csv").read_bytes() == before


def test_the_switch_between_groups(tmp_path, visit, rng):
    data = {"chain": Table(5, 300).values, "<b>noise": rng.standard_normal((300, 5))}
    ew.fit(data, "glasso", lambda1=0.3).write(tmp_path)
    page = visit(tmp_path)
    assert drawn_edges(page) >= 4
    page.select_option("#group", label="<b>noise")
    expect(page.locator("#headline")).to_contain_text("5 nodes and 0 edges")
    assert drawn_edges(page) == 0
    expect(page.locator("#selection-section")).to_be_hidden()
    names = {"ew": ew, "data": data, "groups": None}
    *assignment, call = page.text_content("#command").splitlines()
    exec("\n".join(assignment), names)
    assert eval(call, names)["chain"].recipe.penalty.strength == 0.3


def test_lagged_edges_are_arrows_that_can_be_hidden(tmp_path, visit, rng):
    rows = rng.standard_normal((400, 5))
    rows[1:, 1] += rows[:-1, 2]
    ew.fit(pd.DataFrame(rows, columns=NAMES)).write(tmp_path / "out")
    page = visit(tmp_path / "out")
    expect(page.locator("#headline")).to_contain_text("Adjusted for up to")
    assert page.locator("#lagged td").all_text_contents()[:3] == [NAMES[2], NAMES[1], "1"]
    assert drawn_edges(page) == 1
    page.uncheck("#arrows")
    assert drawn_edges(page) == 0
