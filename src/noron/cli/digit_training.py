"""Commands that train a digit recogniser and score one."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

import noron
from noron.cli.options import ClassicOptions, Force, Json, ModelOutput, sets_the_classic_recogniser
from noron.cli.saving import ModelFile
from noron.cli.terminal import print_json, progress_bar, tell
from noron.errors import NoronError
from noron.messages import Message

Labelled = Annotated[str, typer.Argument(metavar="DATA", hidden=True)]
LABELLED_HINT = (
    "DATA is a folder that holds a folder of images for each label, or an IDX file such as MNIST's, or its folder."
)


@sets_the_classic_recogniser
def train(
    data: Labelled,
    *,
    output: ModelOutput = None,
    model: Annotated[
        Path | None, typer.Option("--model", help="Adapt this model in place of the shipped one.", metavar="MODEL")
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Learn from nothing even for digits and signs.")] = False,
    classic: Annotated[bool, typer.Option("--classic", help="Train the textbook recogniser.")] = False,
    seed: Annotated[int, typer.Option(help="The same samples and seed give the same model.", metavar="N")] = 0,
    force: Force = False,
    as_json: Json = False,
    settings: ClassicOptions,
) -> None:
    """Learn the handwriting in DATA, and save the model. Digits adapt the shipped one; other symbols get a new one."""
    from noron.digits.train.datasets import input_files

    if settings and not classic:
        raise NoronError("cli.needs-classic", option=next(iter(settings)).replace("_", "-"))
    file = ModelFile(output, "classic" if classic else "digits", force)
    file.check(*input_files(data), *([model] if model else []))
    textbook = noron.ClassicSettings(**settings) if classic else False
    with progress_bar(Message("cli.doing.training")) as progress:
        trained = noron.train_digits(data, model=model, fresh=fresh, classic=textbook, seed=seed, progress=progress)
    file.save(trained, trained, as_json=as_json)
    _fail_if_any(trained.skipped)


def evaluate(
    data: Labelled,
    *,
    model: Annotated[
        Path | None, typer.Option("--model", help="Score this model in place of the shipped one.", metavar="MODEL")
    ] = None,
    as_json: Json = False,
) -> None:
    """Score a recogniser on the labelled symbols in DATA."""
    with progress_bar(Message("cli.doing.reading")) as progress:
        scores = noron.evaluate_digits(data, model=model, progress=progress)
    if as_json:
        print_json(scores.to_dict())
    else:
        print(scores, flush=True)
    _fail_if_any(scores.skipped)


def _fail_if_any(skipped: Sequence[str]) -> None:
    for reason in skipped:
        tell(Message("cli.left-out", reason=reason))
    if skipped:
        raise typer.Exit(1)
