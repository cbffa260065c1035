"""Every built page, as a file and in a browser."""

import functools
import re
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup

ROOT = Path(__file__).parents[1]
SITE = ROOT / "_build" / "html"
each_page = pytest.mark.parametrize(
    "path", sorted(SITE.glob("book/**/*.html")), ids=lambda path: path.stem
)

# Whatever sticks out of the window, unless it scrolls in a box of its own.
OVERFLOWING = """() => [...document.querySelectorAll("article *")].filter((element) => {
  if (element.getBoundingClientRect().right <= innerWidth + 1) return false;
  if (!element.checkVisibility() || element.closest("mjx-assistive-mml")) return false;
  for (let box = element.parentElement; box.tagName !== "ARTICLE"; box = box.parentElement) {
    if (["auto", "scroll"].includes(getComputedStyle(box).overflowX)) return false;
  }
  return true;
}).map((element) => element.outerHTML.slice(0, 120))"""


@functools.cache
def anchors(path):
    return set(re.findall(r'\bid="([^"]+)"', path.read_text()))


def test_the_site_is_there():
    assert len(list(SITE.glob("book/**/*.html"))) == (ROOT / "_toc.yml").read_text().count("book/")


@each_page
def test_a_page_is_whole_and_its_links_lead_somewhere(path):
    soup = BeautifulSoup(path.read_text(), "html.parser")
    for tag in soup.select("script[src], img[src], link[href], a[href]"):
        address = urlsplit(tag.get("src") or tag["href"])
        target = (path.parent / unquote(address.path)).resolve() if address.path else path
        if address.netloc:
            assert tag.name == "a", f"{tag} needs the network"
        else:
            assert target.exists(), f"{tag} is broken"
            assert not address.fragment or unquote(address.fragment) in anchors(target), (
                f"{tag} is broken"
            )
    article = soup.article
    assert all(len(image["alt"].split()) > 3 for image in article.select("img"))
    assert str(ROOT) not in article.text and sys.prefix not in article.text
    for unrendered in article.select("pre, code, .math, dl.py"):
        unrendered.decompose()
    assert not re.findall(r"\$|\*\*.*\*\*|\{eq\}|:::|\bnan\b|np\.float|\]\(", article.text)


@each_page
def test_a_page_draws_its_maths_and_images_and_fits_a_phone(visit, path):
    page = visit(path, phone=True)
    if formulas := page.locator("article .math").count():
        page.wait_for_function("window.MathJax?.startup?.promise")
        page.evaluate("MathJax.startup.promise")
        assert page.locator("article .math:has(mjx-container)").count() == formulas
        assert not page.locator("mjx-merror").count()
    assert page.evaluate(
        "[...document.querySelectorAll('article img')].every((i) => i.naturalWidth)"
    )
    assert not page.evaluate(OVERFLOWING)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
