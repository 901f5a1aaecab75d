"""Synthetic pages of handwritten numbers, on varied paper and in varied light, each with its true text."""

import io
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image, ImageDraw, ImageFilter
from scipy import ndimage

from noron.digits.strokes import draw

Hand = Callable[[int, np.random.Generator], np.ndarray]  # Gives an ink of the digit asked for.


def _arc(x: float, y: float, across: float, down: float, start: float, end: float) -> list[tuple[float, float]]:
    return [
        (x + across * math.cos(turn), y + down * math.sin(turn)) for turn in np.radians(np.linspace(start, end, 24))
    ]


STROKES = [  # Each digit in a box 60 wide and 100 high.
    [_arc(30, 50, 28, 50, 0, 360)],
    [[(33, 0), (27, 100)]],
    [[*_arc(30, 26, 26, 26, 190, 390), (2, 100), (60, 100)]],
    [_arc(28, 24, 26, 24, 200, 450) + _arc(28, 74, 30, 26, 270, 520)],
    [[(22, 0), (0, 62), (60, 62)], [(46, 20), (44, 100)]],
    [[(56, 0), (12, 0), *_arc(27, 69, 31, 31, 230, 510)]],
    [_arc(50, 70, 47, 70, 270, 180) + _arc(30, 73, 27, 27, 180, -180)],
    [[(0, 0), (60, 0), (20, 100)]],
    [_arc(30, 23, 23, 23, 90, 450) + _arc(30, 73, 28, 27, 270, -90)],
    [[*_arc(29, 26, 27, 26, 0, 360), (48, 100)]],
]


def drawn_hand(digit: int, rng: np.random.Generator) -> np.ndarray:
    """A neat hand that needs no data, with a little slant and a varying pen."""
    slant = np.array([[1, 0], [rng.uniform(-0.2, 0.05), 1]])
    return draw([stroke @ slant for stroke in STROKES[digit]], size=96, pen=rng.uniform(0.07, 0.11))


@dataclass(frozen=True)
class Style:
    size: tuple[int, int] = (800, 600)
    lines: int = 1
    numbers: int = 1
    digits: tuple[int, int] = (2, 6)
    gap: tuple[float, float] = (0.12, 0.5)  # Between digits, in their heights. Below 0 they touch.
    leading: float = 1.9  # From line to line.
    fill: tuple[float, float] = (0.35, 0.95)  # The share of the page that the writing spans.
    tilt: float = 3  # The most, in degrees.
    turned: bool = True
    decimals: bool = False
    broken: bool = False
    rules: str = ""
    shadow: bool = False
    table: bool = False
    dark: bool = False
    faint: bool = False
    pencil: bool = False
    back: bool = False  # Writing shows through from the other side.
    fingers: bool = False  # They cast a shadow.
    specks: int = 0
    camera: bool = False  # Perspective, blur and coarse JPEG.


_SEVERAL = Style(size=(1000, 750), lines=3, numbers=2, digits=(1, 4))
STYLES = {
    "plain": Style(),
    "lone digit": Style(digits=(1, 1)),
    "tiny": Style(size=(96, 24), digits=(2, 4), tilt=0),
    "faint": Style(faint=True),
    "shadow": Style(shadow=True),
    "lined": Style(rules="lined"),
    "squared": Style(rules="squared"),
    "table": Style(table=True),
    "light on dark": Style(dark=True),
    "climbing": Style(tilt=40, turned=False, digits=(3, 6)),
    "turned": Style(tilt=40, digits=(3, 6)),
    "several lines": _SEVERAL,
    "column": Style(size=(500, 800), lines=5, digits=(1, 2)),
    "broken": Style(broken=True),
    "touching": Style(gap=(-0.06, 0.15), digits=(2, 4)),
    "decimals": Style(decimals=True, digits=(2, 4)),
    "everything": replace(_SEVERAL, lines=2, tilt=15, decimals=True, rules="squared", shadow=True, table=True),
    "blank": Style(lines=0, shadow=True, table=True),
    "blank squared": Style(lines=0, rules="squared", shadow=True),
    "tight decimals": Style(size=(480, 260), decimals=True, digits=(2, 3), gap=(-0.03, 0.06)),
    "overlapping": Style(size=(480, 260), digits=(2, 3), gap=(-0.25, -0.08)),
    "camera": replace(_SEVERAL, size=(800, 600), lines=2, decimals=True, rules="lined", camera=True),
    "pencil": Style(pencil=True, shadow=True),
    "show-through": Style(back=True),
    "hand's shadow": Style(fingers=True),
    "specks": Style(specks=25),
    "close lines": Style(lines=4, digits=(2, 4), leading=1.2),
    "large digit": Style(size=(600, 800), digits=(1, 1), fill=(1.3, 1.6)),
    "small digit": Style(digits=(1, 1), fill=(0.03, 0.05), shadow=True),
}


def make_page(style: Style, hand: Hand, seed: int) -> tuple[Image.Image, str]:
    """Return a colour picture and what it says."""
    rng = np.random.default_rng(seed)
    tilt = rng.uniform(-style.tilt, style.tilt)
    ink, text, height = _writing(style, hand, tilt, rng)
    paper = (
        rng.uniform(25, 70) * rng.uniform(0.7, 1, 3) if style.dark else rng.uniform(190, 250) - rng.uniform(0, 35, 3)
    )
    pen = rng.uniform(170, 250, 3) if style.dark else paper * rng.uniform(0.05, 0.5, 3)
    pen = paper * rng.uniform(0.65, 0.8) if style.faint else pen
    page = np.broadcast_to(paper.astype(np.float32), (*ink.shape, 3))
    if style.rules:
        tint = np.float32([1, 0.85, 0.5]) * rng.uniform(0.15, 0.5)
        page = page * (1 - _rules(style, height, tilt if style.turned else 0, rng)[..., None] * tint)
    if style.pencil:
        ink, pen = ink * _mottle(style.size, (2, 2), (0.25, 1), rng), paper * rng.uniform(0.4, 0.65)
    if style.back:
        behind = _writing(replace(style, lines=3), hand, tilt, rng)[0][:, ::-1]
        ink = np.maximum(ink, ndimage.gaussian_filter(behind, 2) * rng.uniform(0.08, 0.3))
    if style.specks:
        ink = np.maximum(ink, _specks(style, height, rng))
    page = page + ink[..., None] * (pen.astype(np.float32) - page)
    if style.table:
        page = page + _table(style.size, rng)[..., None] * (_wood(style.size, rng) - page)
    page = page * _light(style, rng)[..., None]
    page += rng.standard_normal((*ink.shape, 1), dtype=np.float32) * rng.uniform(1, 5)
    picture = Image.fromarray(page.clip(0, 255).astype(np.uint8))
    return _photographed(picture, rng) if style.camera else picture, text


def _writing(style: Style, hand: Hand, tilt: float, rng: np.random.Generator) -> tuple[np.ndarray, str, float]:
    """Lay the glyphs out in digit heights, then scale them to fit the page."""
    placed, lines = [], []
    for row in range(style.lines):
        x, numbers = rng.uniform(0, 0.4), []
        for _ in range(style.numbers):
            number = "".join(map(str, rng.integers(10, size=rng.integers(style.digits[0], style.digits[1] + 1))))
            if style.decimals and len(number) > 1:
                at = rng.integers(1, len(number))
                number = number[:at] + rng.choice([",", "."]) + number[at:]
            usual = rng.uniform(*style.gap)
            for sign in number:
                glyph, tall, drop = _glyph(sign, hand, style.broken, rng)
                wide = tall * glyph.width / glyph.height
                placed.append((glyph, tall, complex(x + wide / 2, style.leading * row + drop)))
                x += wide + max(usual + rng.uniform(-0.08, 0.08), style.gap[0])
            x += rng.uniform(1.3, 2.2)
            numbers.append(number)
        lines.append(" ".join(numbers))
    sheet = Image.new("L", style.size)
    if not placed:
        return np.zeros(style.size[::-1], np.float32), "", 50
    centres = np.array([centre for *_, centre in placed]) * np.exp(1j * math.radians(tilt))
    centres -= complex(centres.real.min() + centres.real.max(), centres.imag.min() + centres.imag.max()) / 2
    room = min(style.size[0] / (np.ptp(centres.real) + 1.5), style.size[1] / (np.ptp(centres.imag) + 1.4))
    height = max(room * rng.uniform(style.fill[0], 0.72 if style.table else style.fill[1]), min(room, 24))
    for (glyph, tall, _), centre in zip(placed, centres * height, strict=True):
        scale = tall * height / glyph.height
        sized = glyph.resize((max(round(glyph.width * scale), 1), max(round(glyph.height * scale), 1)))
        sized = sized.rotate(-tilt * style.turned, Image.Resampling.BILINEAR, expand=True)
        corner = centre + complex(style.size[0] - sized.width, style.size[1] - sized.height) / 2
        sheet.paste(255, (round(corner.real), round(corner.imag)), sized)
    return np.asarray(sheet, np.float32) / 255, "\n".join(lines), height


def _glyph(sign: str, hand: Hand, broken: bool, rng: np.random.Generator) -> tuple[Image.Image, float, float]:
    """Return a sign's picture, its height, and how far its middle is below the line's."""
    if sign == ".":
        ImageDraw.Draw(dot := Image.new("L", (20, 20))).ellipse((0, 0, 19, 19), 255)
        return dot, rng.uniform(0.1, 0.17), rng.uniform(0.36, 0.48)
    if sign == ",":
        ImageDraw.Draw(comma := Image.new("L", (20, 40))).line([(14, 0), (13, 18), (4, 39)], 255, 9, "curve")
        return comma, rng.uniform(0.25, 0.5), rng.uniform(0.45, 0.6)
    glyph = Image.fromarray((hand(int(sign), rng) * 255).astype(np.uint8))
    glyph = glyph.crop(glyph.point(lambda level: 255 * (level > 40)).getbbox())
    glyph = glyph.resize((max(glyph.width * 120 // glyph.height, 1), 120))
    if broken:
        y, x = rng.choice(np.argwhere(np.asarray(glyph) > 128))
        angle = rng.uniform(0, math.pi)
        right, down = 30 * math.cos(angle), 30 * math.sin(angle)
        ImageDraw.Draw(glyph).line([(x - right, y - down), (x + right, y + down)], 0, int(rng.integers(4, 11)))
    return glyph, rng.uniform(0.88, 1.12) / max(glyph.width / 140, 1), rng.uniform(-0.07, 0.07)


def _grid(size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    x, y = (np.arange(side, dtype=np.float32) - side / 2 for side in size)
    return x[None], y[:, None]


def _rules(style: Style, height: float, tilt: float, rng: np.random.Generator) -> np.ndarray:
    x, y = _grid(style.size)
    depth = 1 + y * rng.uniform(-0.08, 0.08) / style.size[1]  # The camera is not quite square to the page.
    cos, sin = math.cos(math.radians(tilt)), math.sin(math.radians(tilt))
    spacing = min(height * (rng.uniform(1.1, 2) if style.rules == "lined" else rng.uniform(0.5, 1.2)), 200)
    half = max(spacing * rng.uniform(0.01, 0.025), 0.6)
    offsets = [y * cos - x * sin, x * cos + y * sin][: 1 + (style.rules == "squared")]
    away = [abs((offset / depth + rng.uniform(0, spacing)) % spacing - spacing / 2) for offset in offsets]
    return np.clip(half + 0.5 - np.min(away, axis=0), 0, 1)


def _table(size: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    corners = (corners + (1 - 2 * corners) * rng.uniform(-0.06, 0.12, (4, 2))) * size
    ImageDraw.Draw(table := Image.new("L", size, 255)).polygon(corners.ravel().tolist(), 0)
    return np.asarray(table.filter(ImageFilter.BoxBlur(1)), np.float32) / 255


def _wood(size: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    grain = _mottle(size, (size[0] // 7, 8), (0.7, 1.1), rng)
    return grain[..., None] * np.float32([1, 0.75, 0.5]) * rng.uniform(20, 170)


def _mottle(
    size: tuple[int, int], cell: tuple[int, int], levels: tuple[float, float], rng: np.random.Generator
) -> np.ndarray:
    cells = rng.uniform(*levels, (size[1] // cell[1], size[0] // cell[0]))
    return np.asarray(Image.fromarray(cells.astype(np.float32)).resize(size))


def _specks(style: Style, height: float, rng: np.random.Generator) -> np.ndarray:
    """Dust and flecks in the paper, smaller than a point and mostly paler than the ink."""
    pen = ImageDraw.Draw(sheet := Image.new("L", style.size))
    for x, y in rng.normal(0.5, 0.15, (style.specks, 2)) * style.size:
        pen.circle((x, y), height * rng.uniform(0.01, 0.035), int(rng.uniform(80, 255)))
    return np.asarray(sheet, np.float32) / 255


def _fingers(size: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """The shadow of a hand that reaches in from below."""
    pen = ImageDraw.Draw(shade := Image.new("L", size))
    x, y, reach = rng.uniform(0.2, 0.8) * size[0], size[1], rng.uniform(0.5, 0.9) * size[1]
    pen.circle((x, y), 0.45 * reach, 255)
    for angle in rng.uniform(-2.5, -1.5) + 0.3 * np.arange(4):
        tip = x + reach * math.cos(angle), y + reach * math.sin(angle)
        pen.line([(x, y), tip], 255, round(0.14 * reach))
        pen.circle(tip, 0.07 * reach, 255)
    return np.asarray(shade.filter(ImageFilter.GaussianBlur(rng.uniform(4, 16))), np.float32) / 255


def _photographed(page: Image.Image, rng: np.random.Generator) -> Image.Image:
    """See a page from an angle, a little out of focus, and save it as a messaging app would."""
    nearer = rng.uniform(-0.3, 0.3, 2)
    frame = np.array([[page.width, 0, page.width / 2], [0, page.height, page.height / 2], [0, 0, 1]])
    view = frame @ [[1, 0, 0], [0, 1, 0], [*nearer, 1]] @ np.linalg.inv(frame)
    table = (int(rng.uniform(40, 160)),) * 3
    seen = page.transform(
        page.size, Image.Transform.PERSPECTIVE, (view / view[2, 2]).flat[:8], Image.Resampling.BILINEAR, fillcolor=table
    )
    seen = seen.filter(ImageFilter.GaussianBlur(rng.uniform(0.5, 1.5)))
    seen.save(file := io.BytesIO(), "JPEG", quality=int(rng.integers(20, 60)))
    return Image.open(file)


def _light(style: Style, rng: np.random.Generator) -> np.ndarray:
    x, y = (axis / max(style.size) for axis in _grid(style.size))
    light = 1 - rng.uniform(0, 0.7) * ((x - rng.uniform(-0.3, 0.3)) ** 2 + (y - rng.uniform(-0.2, 0.2)) ** 2)
    if style.shadow:
        angle = rng.uniform(0, 2 * math.pi)
        across = x * math.cos(angle) + y * math.sin(angle) + rng.uniform(-0.2, 0.2)
        inside = rng.choice([0.08, 0.2, 1]) - abs(across) if rng.random() < 0.4 else across
        light *= 1 - rng.uniform(0.25, 0.6) * np.clip(0.5 + inside / rng.uniform(0.01, 0.1), 0, 1)
    if style.fingers:
        light *= 1 - rng.uniform(0.25, 0.55) * _fingers(style.size, rng)
    return light


def make_sheet(
    size: tuple[int, int],
    height: int,
    cells: tuple[int, int],
    hand: Hand,
    seed: int,
    *,
    digits: int = 2,
    rules: float = 0,
) -> tuple[np.ndarray, str]:
    """Return a grey scan of numbers ``height`` pixels high, spread over columns and rows, and what it says.

    ``rules`` is the darkness of a printed table round them, from 0 to 1.
    """
    rng = np.random.default_rng(seed)
    glyphs = [[_glyph(str(digit), hand, False, rng) for _ in range(8)] for digit in range(10)]
    pen = ImageDraw.Draw(sheet := Image.new("L", size))
    xs, ys = (np.linspace(0.04 * side, 0.96 * side, count + 1) for side, count in zip(size, cells, strict=True))
    for line in [(x, ys[0], x, ys[-1]) for x in xs] + [(xs[0], y, xs[-1], y) for y in ys]:
        pen.line(line, round(255 * rules), max(height // 16, 1))
    numbers = rng.integers(10, size=(cells[1], cells[0], digits))
    for row, column in np.ndindex(numbers.shape[:2]):
        x, y = (xs[column] + xs[column + 1] - 0.9 * digits * height) / 2, (ys[row] + ys[row + 1]) / 2
        for digit in numbers[row, column]:
            glyph, tall, drop = glyphs[digit][rng.integers(8)]
            sized = glyph.resize([max(round(side * tall * height / glyph.height), 1) for side in glyph.size])
            sheet.paste(255, (round(x), round(y + (drop - tall / 2) * height)), sized)
            x += sized.width + rng.uniform(0.2, 0.35) * height
    page = 225 - np.asarray(sheet) // 4 * 3 + rng.integers(6, size=size[::-1], dtype=np.uint8)
    return page, "\n".join(" ".join("".join(map(str, number)) for number in line) for line in numbers)
