import doctest
from importlib import import_module

import numpy as np
import pytest

import noron

PUBLIC = [
    "forms.reader.read_form",
    "forms.results.Cell",
    "reader.read_digits",
    "readings.Digit",
    "readings.DigitReading",
    "readings.DigitReadings",
    "recognise.cascade.Recogniser",
    "recognise.classic.ClassicRecogniser",
    "recognise.judgement.Judgement",
    "recogniser.load_recogniser",
    "strokes.draw",
    "train.classic.ClassicSettings",
    "train.scores.DigitScores",
    "train.workflow.DigitTraining",
    "train.workflow.evaluate_digits",
    "train.workflow.train_digits",
]


@pytest.mark.parametrize("path", PUBLIC)
def test_a_public_name_has_an_example_that_runs(path):
    module, name = path.rsplit(".", 1)
    public = getattr(import_module(f"noron.digits.{module}"), name)
    example = doctest.DocTestParser().get_doctest(
        public.__doc__, {"noron": noron, "np": np, name: public}, name, None, 0
    )
    results = doctest.DocTestRunner().run(example)
    assert results.failed == 0 < results.attempted
