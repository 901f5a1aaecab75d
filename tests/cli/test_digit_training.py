import json
import re
from pathlib import Path

import pytest
from PIL import Image
from printed import printed, write_folders, write_idx

import noron
from noron.digits.recogniser import load_recogniser

CLASSIC = "--classic --hidden 9 --rate 0.2 --epochs 40"


@pytest.fixture(autouse=True)
def samples(folder):
    write_folders(folder / "mine", *printed("017", 3))
    write_folders(folder / "signs", *printed("+x", 1))
    write_folders(folder / "letter", *printed("A", 1))
    write_idx(folder / "idx", "train", *printed("017", 3))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_train_saves_the_model_that_python_would_and_evaluate_scores_it(run):
    expected = noron.train_digits("mine", classic=noron.ClassicSettings(hidden=9, rate=0.2, epochs=40), seed=2)
    expected.save("classic.noron")

    status, out, _ = run(f"digits train mine {CLASSIC} --seed 2")

    assert (status, out) == (0, f"{expected}\n\nSaved the model as classic-2.noron\n")
    assert Path("classic-2.noron").read_bytes() == Path("classic.noron").read_bytes()
    assert json.loads(run("digits evaluate idx --model classic-2.noron --json").out)["accuracy"] == 1


def test_train_replaces_an_earlier_model_and_prints_json(run):
    result = json.loads(run(f"digits train idx {CLASSIC} --per-digit -o m.noron --json").out)

    assert (result["model"], result["samples"], result["scores"]["samples"]) == ("m.noron", 9, 3)
    assert len(load_recogniser("m.noron").networks) == 3


@pytest.mark.parametrize("command", [f"train mine {CLASSIC}", "evaluate mine"])
def test_an_unusable_image_is_named_and_the_rest_are_used(run, command):
    Path("mine/1/cut.png").write_bytes(Path("mine/1/1.png").read_bytes()[:80])
    Image.new("L", (50, 50), 255).save("mine/7/blank.png")

    status, out, err = run(f"digits {command} --json")

    assert (status, json.loads(out)["samples"]) == (1, 9)
    assert all(words in err for words in ("cut.png' is cut short", "blank.png' is blank"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train mien", "Did you mean 'mine'"),
        ("train mine/1", "no labelled images"),
        ("train mine/1/1.png", "one file with no labels"),
        ("train mine -o old.csv", "--force"),
        ("train mine -o mine/1/1.png --force", "own input"),
        ("train idx -o idx/train-labels-idx1-ubyte --force", "own input"),
        ("train mine --model m.noron -o m.noron", "own input"),
        ("train mine --epochs 3", "Add --classic"),
        ("train mine --classic --fresh", "one way"),
        ("train mine --classic --rate 0", "rate must be a number above 0"),
        ("train mine --seed -1", "seed"),
        ("train signs --classic", "none for '+', 'x'"),
        ("train letter", "at least two"),
        ("evaluate signs", "have the labels '+', 'x'"),
        ("evaluate mine --model m.noron", "kind 'table'"),
    ],
)
def test_a_mistake_gets_one_message_and_changes_no_file(run, folder, line, message):
    before = contents(folder)

    status, out, err = run(f"digits {line}")

    assert (status, out, err.count("Error: ")) == (1, "", 1)
    assert message in err
    assert contents(folder) == before


@pytest.mark.parametrize("name", ["train", "evaluate"])
def test_every_option_is_in_the_manual(run, name):
    manual = (Path(__file__).parents[2] / "docs" / "cli.md").read_text(encoding="utf-8")
    section = manual.partition(f"\n## noron digits {name}\n")[2].partition("\n## ")[0]

    flags = set(re.findall(r"--[a-z-]+", run(f"digits {name} --help").out)) - {"--help", "--language"}

    assert flags == set(re.findall(r"--[a-z][a-z-]+", section))
