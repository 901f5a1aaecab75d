"""The catalogue's section for charts, whose phrases Python looks up by their English."""

import ast
import json
import re
from pathlib import Path

import noron

SOURCE = Path(noron.__file__).parent
PHRASES = json.loads((SOURCE / "studio/static/strings/charts.json").read_bytes()).values()
NODES = [
    node
    for path in [*SOURCE.glob("charts/*.py"), *SOURCE.glob("models/**/*.py")]
    for node in ast.walk(ast.parse(path.read_bytes()))
]


def test_the_catalogue_has_the_phrases_that_charts_say_and_no_others():
    first_arguments = [
        node.args[0] for node in NODES if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "say"
    ]
    said, written = (
        {node.value for node in nodes if isinstance(node, ast.Constant)} for nodes in (first_arguments, NODES)
    )
    assert said <= {phrase["en"] for phrase in PHRASES} <= written


def test_a_translation_keeps_each_number_and_its_format():
    for phrase in PHRASES:
        assert sorted(re.findall("{.*?}", phrase["vi"])) == sorted(re.findall("{.*?}", phrase["en"]))
