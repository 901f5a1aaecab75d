"""What can be known of the page from its files."""

import json
import re
from pathlib import Path

import noron.studio
from noron.studio.language import page_strings

STATIC = Path(noron.studio.__file__).with_name("static")
CATALOGUE = json.loads(page_strings())
SCRIPTS = "\n".join(path.read_text("utf-8") for path in STATIC.rglob("*.js"))
KEY = rf"(?:{'|'.join({key.partition('.')[0] for key in CATALOGUE})})\.[\w.-]*"


def test_every_key_that_is_used_exists():
    assert set(re.findall(rf'\bt\((?:[^"`()]*\? )?"({KEY})"', SCRIPTS)) - CATALOGUE.keys() == set()
    for start in re.findall(rf"\bt\(`({KEY})\$", SCRIPTS):
        assert any(key.startswith(start) for key in CATALOGUE), start


def test_every_key_is_used():
    whole, starts = set(re.findall(rf'"({KEY})"', SCRIPTS)), tuple(re.findall(rf"`({KEY})\$", SCRIPTS))
    assert [key for key in CATALOGUE if key not in whole and not key.startswith(starts)] == []


def test_no_script_parses_text_as_markup():
    assert re.findall(r"innerHTML|outerHTML|insertAdjacentHTML|document\.write|DOMParser|srcdoc", SCRIPTS) == []


def test_the_dark_theme_knows_the_charts_colours():
    from noron.charts import style

    script = (STATIC / "shell" / "chart.js").read_text("utf-8")
    neutral = style.INK, style.MUTED, style.FAINT, style.GRID, *style.DIVERGING, *style.SEQUENTIAL
    assert [colour for colour in neutral if f'"{colour}"' not in script] == []
