"""What can be known of the page from its files."""

import json
import re
from pathlib import Path

import pytest

import noron.studio

STATIC = Path(noron.studio.__file__).with_name("static")
SECTIONS = {path.stem: json.loads(path.read_text("utf-8")) for path in STATIC.glob("strings/*.json")}
CATALOGUE = {key: entry for section in SECTIONS.values() for key, entry in section.items()}
SCRIPTS = "\n".join(path.read_text("utf-8") for path in STATIC.rglob("*.js"))
KEY = rf"(?:{'|'.join(SECTIONS)})\.[\w.-]*"


def wordings(words):
    return [words] if isinstance(words, str) else [words["one"], words["other"]]


def placeholders(words):
    return set(re.findall(r"\{(\w+)\}", wordings(words)[-1]))


@pytest.mark.parametrize("part", sorted(SECTIONS))
def test_every_key_has_both_languages_with_the_same_placeholders(part):
    for key, entry in SECTIONS[part].items():
        assert key.startswith(f"{part}.")
        assert entry.keys() == {"en", "vi"}, key
        assert all(wordings(entry["en"]) + wordings(entry["vi"])), key
        assert placeholders(entry["en"]) == placeholders(entry["vi"]), key


def test_every_key_that_is_used_exists():
    assert set(re.findall(rf'\bt\((?:[^"`()]*\? )?"({KEY})"', SCRIPTS)) - CATALOGUE.keys() == set()
    for start in re.findall(rf"\bt\(`({KEY})\$", SCRIPTS):
        assert any(key.startswith(start) for key in CATALOGUE), start


def test_every_key_is_used():
    """The words of charts are looked up by the server, and have a test of their own."""
    whole, starts = set(re.findall(rf'"({KEY})"', SCRIPTS)), tuple(re.findall(rf"`({KEY})\$", SCRIPTS))
    assert [key for key in CATALOGUE if key not in whole and not key.startswith((*starts, "charts."))] == []


def test_no_script_parses_text_as_markup():
    assert re.findall(r"innerHTML|outerHTML|insertAdjacentHTML|document\.write|DOMParser|srcdoc", SCRIPTS) == []


def test_the_dark_theme_knows_the_charts_colours():
    from noron.charts import style

    script = (STATIC / "shell" / "chart.js").read_text("utf-8")
    neutral = style.INK, style.MUTED, style.FAINT, style.GRID, *style.DIVERGING, *style.SEQUENTIAL
    assert [colour for colour in neutral if f'"{colour}"' not in script] == []
