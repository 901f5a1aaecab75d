"""What a column of a form may say. Each kind is a function that returns a source of such texts."""

from collections.abc import Callable

import numpy as np

Texts = Callable[[], str]

_ONSETS = "b c ch d đ g gi h kh l m n ng nh ph qu r s t th tr v x z st br f j w".split()  # noqa: SIM905
_RHYMES = "a an anh ao ai ăn âm e en êu i inh im o oa ong ôi ơn u ung uy ương ải ồng ế ị ũ ọc ol ill os el ig".split()  # noqa: SIM905


def pick(random: np.random.Generator, choices):
    return choices[int(random.random() * len(choices))]


def marks(random: np.random.Generator) -> Texts:
    """Marks out of 10 or 20, in tenths, halves or quarters. Some teachers write 7.0 and some 7."""
    step, top, point = (
        pick(random, (0.1, 0.1, 0.1, 0.5, 0.5, 0.25)),
        pick(random, (10, 10, 10, 10, 20, 6)),
        pick(random, "..,"),
    )
    keeps_zero, has_halves = step != 0.25 and random.random() < 0.6, step == 0.5 and random.random() < 0.3
    is_high = random.random() < 0.4

    def text():
        value = step * round(top * min(random.normal(0.72, 0.18) if is_high else random.uniform(0, 1.04), 1) / step)
        written = f"{abs(value):.1f}" if keeps_zero and not has_halves else f"{abs(value):.3g}"
        return (
            written.replace(".5", "½").removeprefix("0" * (value == 0.5)) if has_halves else written.replace(".", point)
        )

    return text


def whole(random: np.random.Generator) -> Texts:
    top, width = pick(random, (10, 10, 11, 11, 21, 60, 101, 101, 400, 3000)), 2 * (random.random() < 0.06)
    return lambda: f"{random.integers(top):0{width}}"


def ids(random: np.random.Generator) -> Texts:
    length = random.integers(4, 11)
    return lambda: "".join(pick(random, "0011234567890123456789") for _ in range(length))


def figures(random: np.random.Generator) -> Texts:
    """Dates, times, fractions, percentages, amounts and signed numbers."""
    forms = (
        "{:02}/{:02}/{}",
        "{:02}-{:02}-{}",
        "{}:{:02}",
        "{}/{}",
        "{3}%",
        "-{}",
        "{1}+",
        "{0}.{3:02}",
        "{3},{4:03}",
        "-{}.{}",
    )
    form, tops = pick(random, forms), (32, 13, 2030, 100, 1000)
    return lambda: form.format(*random.integers((1, 1, 1950, 0, 0), tops))


def signs(random: np.random.Generator) -> Texts:
    chosen = pick(random, ("✓", "x", "✓x", "✓-", "x/", "+-", "/-1"))
    return lambda: pick(random, chosen)


def words(random: np.random.Generator) -> Texts:
    most, case = random.integers(1, 4), pick(random, (str.title, str.title, str.upper, str.lower))
    return lambda: case(
        " ".join(pick(random, _ONSETS) + pick(random, _RHYMES) for _ in range(random.integers(most) + 1))
    )


def codes(random: np.random.Generator) -> Texts:
    """Letters among digits, as in a class's name or a heading."""
    form = pick(
        random,
        (
            "{n}{L}{d}",
            "{L}{L}{n}{n}",
            "{w} {d}",
            "{n}.{L}{L}{L}-{L}{d}",
            "{L}",
            "{L}.{L}{L}",
            "{d}{l}{l}",
            "{L}{d}",
            "{L}+",
        ),
    )

    def text():
        parts = {
            "n": random.integers(10, 100),
            "d": random.integers(10),
            "w": (pick(random, _ONSETS) + pick(random, _RHYMES)).title(),
        }
        plain = "ABCDEFGHKLMNPRTUVY" if len(form) < 7 else "ABCDEFGHIKLMNOPQRSTUVXYZĐ"
        return form.replace("{L}", "{}").format(
            *(pick(random, plain) for _ in range(4)), l=pick(random, "ernsth"), **parts
        )

    return text


def pictures(random: np.random.Generator) -> Texts:
    return lambda: pick(random, "→⇒➔★●■▲◆⚀⚁⚂⚃⚄⚅☐♦#=&*@Σ") * int(random.integers(1, 4))


# How often each kind is a column's, by hand and in print.
BY_HAND = {marks: 0.47, whole: 0.33, ids: 0.035, figures: 0.035, signs: 0.04, words: 0.06, codes: 0.03}
IN_PRINT = {marks: 0.16, whole: 0.25, ids: 0.11, figures: 0.08, words: 0.22, codes: 0.15, pictures: 0.03}
