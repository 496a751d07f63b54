"""Finding one's way in the page: the list of segments, a narrow window, and print."""

import re

import pytest

from tests.report.pages import SETS, WEIGHED, cut_off, ids, lists, rescored, segment
from tests.systems import garbled, sentences

A4 = {"width": 718, "height": 1047}  # within margins of a centimetre


def test_worse_begins_with_the_largest_loss_and_shows_the_reference(run, write, visit):
    right = "a b c d"
    wrong = {"one": "x b c d", "three": "x y z d", "two": "x y c d"}
    rescored(run, write, [segment(name, right, right, text) for name, text in wrong.items()])
    page = visit()
    page.get_by_role("button", name="Worse").click()
    assert ids(page) == ["three", "two", "one"]
    assert page.locator(".reference .text:visible").all_inner_texts() == [right] * 3
    assert page.locator(".segment .gain").first.inner_text() == "−25.000 worse"
    assert "A lower WER is better" in page.inner_text("#segments > .note")


def test_search_shows_what_it_found_and_outlasts_a_reload(run, write, visit):
    far = " ".join(sentences(40, 1))
    segments = [
        segment("curly", "x", "I do know", "I don’t know", speaker="nobody"),
        segment("straight", ["x", "we don't"], "a", "b"),
        segment("far", "x", f"{far} cafe\u0301 {far}", f"{far} cafe\u0301 {far} z"),
        segment("han", "x", "去 北 京", "去 北 京", source="a (b"),
    ]
    for name in ("dev", "test"):
        lists(write, name, [{"source": ""} | each for each in segments])
    run(f'metric = "wer"\n{SETS}{WEIGHED}')
    page = visit()
    for query, found, marks in [
        ("nobody", [], []),
        ("CAFÉ", ["far"], ["cafe\u0301"]),
        ("北京", ["han"], ["北 京"]),
        ("a (", ["han"], ["a ("]),
        ("i don't k", ["curly"], ["I", "don’t", " k"]),
        ("don't", ["curly", "straight"], ["don’t", "don't"]),
    ]:
        page.get_by_role("searchbox").fill(query)
        assert (ids(page), page.locator("mark:visible").all_text_contents()) == (found, marks)
    page.get_by_role("button", name="test", exact=True).click()
    page.get_by_label("Light or dark").click()
    page.locator("nav").get_by_role("link", name="Segments").click()
    page.reload()
    assert ids(page) == ["curly", "straight"]
    assert page.get_by_role("searchbox").input_value() == "don't"
    assert page.locator(".eyebrow bdi").inner_text() == "test"
    assert brightness(page) < 50
    page.locator(".segment summary").last.click()
    page.wait_for_selector(".detail")
    assert page.locator("dt").all_inner_texts()[:2] == ["Reference 1", "Reference 2"]


def test_lines_count_from_one_and_words_do_not_run_together(run, write, visit):
    pairs = [("charged it", "charge it"), ("كتب الدرس", "يكتب الدرس"), ("猫来了", "狗来了")]
    rescored(run, write, [segment(str(n), new, old, new) for n, (old, new) in enumerate(pairs)])
    page = visit()
    page.get_by_label("Order").select_option("input")
    assert ids(page) == ["line 1", "line 2", "line 3"]
    shown = page.locator("summary > div > .text").all_inner_texts()
    assert shown == ["charged charge it", "كتب يكتب الدرس", "猫狗来了"]


def brightness(page):
    return int(re.findall(r"\d+", page.evaluate("getComputedStyle(document.body).background"))[0])


@pytest.fixture
def crowded(run, write, visit):
    """A page with all the wide tables, and an open segment of 48 words."""
    for name, seed in (("dev", 1), ("test", 2)):
        right = [" ".join(sentences(4, 100 * seed + n)) for n in range(30)]
        write(f"{name}.ref", "\n".join(right) + "\n")
        for at in range(3):
            write(
                f"{name}/a-long-name-{at}.txt", "\n".join(garbled(right, 0.2, seed + 5 * at)) + "\n"
            )
    sets = "".join(f'{n} = {{ systems = "{n}/*", ref = "{n}.ref" }}\n' for n in ("dev", "test"))
    passes = '[[passes]]\nuse = "combine"\nmethods = ["select"]\nfeatures = ["length"]\ntune = {}\n'
    run(f'metric = "wer"\n[sets]\n{sets}{passes}[[passes]]\nuse = "lowercase"\n')
    page = visit()
    page.get_by_role("button", name="All", exact=True).click()
    page.locator(".segment summary").first.click()
    page.wait_for_selector(".aligned")
    return page


def test_print(crowded):
    page = crowded
    page.get_by_label("Light or dark").click()
    assert brightness(page) < 50
    page.evaluate("addEventListener('beforeprint', () => (window.blocks = count()))")
    page.evaluate("count = () => document.querySelectorAll('.aligned').length")
    on_screen = page.locator(".aligned").count()
    page.pdf()
    assert page.evaluate("blocks") > on_screen == page.locator(".aligned").count()
    page.emulate_media(media="print")
    page.set_viewport_size(A4)
    page.wait_for_function(f"() => count() > {on_screen}")
    assert brightness(page) > 200 and not cut_off(page)
    assert page.locator(".aligned thead th").count() == 48
    assert "The first 20 of 30 segments · All · Largest gain first" in page.inner_text(".heading")


def test_a_narrow_window(crowded):
    page, on_screen = crowded, crowded.locator(".aligned").count()
    page.set_viewport_size({"width": 390, "height": 800})
    page.wait_for_function(f"() => document.querySelectorAll('.aligned').length > {on_screen}")
    assert not cut_off(page)
    assert page.locator("nav a:visible").count() == page.locator("section").count() - 1 > 4
    assert page.evaluate("[...document.querySelectorAll('.scroll')].every((e) => !e.tabIndex)")
    for part in ("#passes", ".losses, .alone", "#features"):
        assert re.search(r"\d\.\d\d to [+−]?\d|none", page.locator(part).first.inner_text())


def test_a_long_segment_opens_a_part_at_a_time(run, write, visit):
    right = sentences(300, 1)
    old, new = " ".join(garbled(right, 0.2, 1)), " ".join(right)
    rescored(run, write, [segment("call", new, old, new)])
    page = visit()
    page.locator(".segment summary").click()
    final = page.locator(".detail dd").nth(2)
    assert re.search(r"The first 2\d% of this text", final.inner_text())
    final.get_by_role("button", name="Show more of it").click()
    assert final.inner_text().split() == new.split()
