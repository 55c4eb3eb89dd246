"""Every relative link in the README and in docs/ leads to a file, and to a heading that it has."""

import re
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

TOP = Path(__file__).parent.parent
PAGES = [TOP / "README.md", *sorted((TOP / "docs").rglob("*.md"))]


def without_code_blocks(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)


def anchors(page):
    """The anchors that GitHub gives a page's headings. It numbers those that repeat."""
    seen = Counter()
    for heading in re.findall(r"^#+ (.+)", without_code_blocks(page), flags=re.M):
        anchor = re.sub(r"[^\w\- ]", "", heading.strip().lower()).replace(" ", "-")
        yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
        seen[anchor] += 1


def broken_links(page):
    prose = re.sub(r"`[^`\n]*`", "", without_code_blocks(page))
    for link in re.findall(r"\]\(([^)\s]+)", prose):
        url = urlsplit(link)
        if url.scheme:
            continue
        target = page.parent / unquote(url.path) if url.path else page
        if not target.exists() or (url.fragment and unquote(url.fragment) not in anchors(target)):
            yield link


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_and_anchor_resolves(page):
    assert list(broken_links(page)) == []


def test_a_missing_file_and_a_missing_heading_are_found(tmp_path):
    (tmp_path / "other.md").write_text("## A word's `pin`?\n## Twice\n## Twice\n```\n# code\n```\n")
    good = ["other.md#a-words-pin", "other.md#twice-1", "#own", "https://example.org/#x"]
    bad = ["gone.md", "other.md#twice-2", "other.md#code", "#twice"]
    links = " ".join(f"[text]({link})" for link in good + bad)
    (tmp_path / "page.md").write_text(f"# Own\n{links} `[code](ignored.md)`\n")
    assert list(broken_links(tmp_path / "page.md")) == bad
