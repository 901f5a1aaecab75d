"""The command that lists the lessons and prints them."""

from dataclasses import asdict, replace
from typing import Annotated

import typer

from noron.cli.options import Json
from noron.cli.terminal import print_json
from noron.messages import say


def lesson(
    name: Annotated[str | None, typer.Argument(metavar="NAME", hidden=True)] = None,
    *,
    steps: Annotated[int | None, typer.Option(help="How many steps to show in full.", min=0, metavar="N")] = None,
    as_json: Json = False,
) -> None:
    """Watch a classical network learn, with each step's arithmetic. Without a NAME, list the lessons."""
    from noron.cli.lesson_text import describe
    from noron.lessons import LESSONS, run_lesson

    if name is None:
        if as_json:
            print_json([{"name": known, "title": title} for known, title in LESSONS.items()])
        else:
            print(*(f"{known:17}{title.worded()}" for known, title in LESSONS.items()), sep="\n")
            print(f"\n{say('cli.lesson.choose')}")
        return
    whole = run_lesson(name)
    run, count = whole.run, whole.opening if steps is None else steps
    if as_json:
        shown = asdict(replace(whole, run=replace(run, steps=run.steps[:count])))
        shown["run"] |= {"ending": run.ending, "step_count": len(run.steps), "last_step": asdict(run.steps[-1])}
        print_json({"name": name, "title": LESSONS[name]} | shown)
    else:
        print(*describe(LESSONS[name].worded(), whole, count), sep="\n")
