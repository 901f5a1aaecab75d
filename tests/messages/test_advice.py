"""On the studio's page, no message names a command-line option or an internal path."""

import re
from string import Formatter

import pytest

from noron.messages import Message, sentences, speaking
from noron.messages.entries import CATALOGUE, entries, entry_for
from noron.messages.language import on_page

OPTION = re.compile(  # Or a command, a function, a keyword or a variable.
    r"(?<![\w-])--[a-z{]|noron (studio|train|predict|digits|dmx|inspect|explain)\b"
    r"|noron\.[a-z]|pip |[a-z]=[ ,.)]|NORON_"
)
# These answer options that the page does not have, or are said before it is served.
NEVER_ON_THE_PAGE = re.compile(
    r"cli\..*|studio\.cannot-listen|databases\.(no-destination|into-option|exists)|files\.into-a-file|weights\.bad-pair"
    r"|lists\.(threshold-needs-mark|empty|level-needs-quantity|held-out-is-model)|related\.on-alone"
    r"|history\.known-alone|export\.(estimator-too-large|not-a-table-model)|(tuning|estimators)\..*"
    r"|charts\.(no-map|no-such-view|column-needs-groups|needs-model|needs-search)|series\.chart-needs-history"
    r"|saving\.(no-pandas|subclass)"
)


def fields(template):
    return {name for _, name, _, _ in Formatter().parse(template) if name}


def test_every_message_that_names_an_option_has_advice_for_the_page():
    parts = [path.relative_to(CATALOGUE).with_suffix("").as_posix() for path in CATALOGUE.rglob("*.po")]
    shown = {code: entry_for(f"advice.{code}") or entry for part in parts for code, entry in entries(part).items()}
    naming = [code for code, entry in shown.items() if OPTION.search(" ".join(entry))]
    assert [code for code in naming if not NEVER_ON_THE_PAGE.fullmatch(code)] == []


def test_advice_needs_only_the_values_of_its_message():
    for code, advice in entries("advice").items():
        assert fields(advice.other) <= fields(entry_for(code.removeprefix("advice.")).other), code


@pytest.mark.parametrize(("language", "control"), [("en", "Choose its encoding"), ("vi", "Hãy chọn bảng mã")])
@pytest.mark.parametrize("path", ["/home/lan/uploads/1a/điểm.csv", r"C:\Users\Lan\1a\điểm.csv", r"\\office\a\điểm.csv"])
def test_advice_and_paths_are_reworded_at_any_depth_and_only_on_the_page(language, control, path):
    message = sentences(Message("files.cannot-read", path=path, cause=Message("reading.not-text")))
    with speaking(on_page(language)):
        words = message.worded()
    assert control in words
    assert " 'điểm.csv'" in words
    assert "--" not in words
    assert "--encoding" in message.worded()
    assert repr(path) in message.worded()


def test_english_on_the_page_keeps_its_singular():
    code, entry = next((code, entry) for code, entry in entries("count").items() if entry.one != entry.other)
    with speaking(on_page("en")):
        assert Message(code, count=1).worded() == entry.one.format(count=1)
