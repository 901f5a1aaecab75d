"""Synthetic ruled tables in Pillow's own font, and forms made straight from their texts."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from noron.digits.forms.results import Cell, Form

FONT = ImageFont.load_default(26)
MARKS = [
    ["Code", "Name", "Oral", "Test"],
    ["20571", "Nguyen Lan", "7.5", "8"],
    ["20583", "Tran Minh", "9.0", ""],
    ["20596", "Pham Hanh", "6.5", "10"],
    ["20602", "Dang Thu", "8.5", "7"],
]


def ruled(rows, width=170, height=50, margin=60):
    right, bottom = margin + width * len(rows[0]), margin + height * len(rows)
    page = Image.new("L", (right + margin, bottom + margin), 245)
    draw = ImageDraw.Draw(page)
    for row, texts in enumerate(rows):
        for column, text in enumerate(texts):
            left, top = margin + column * width, margin + row * height
            draw.rectangle((left, top, left + width, top + height), outline=30)
            draw.text((left + width / 2, top + height / 2), text, 20, FONT, anchor="mm")
    return page


def form_of(rows, name="", spans=None):
    """None is words that were not read, ... is under a merged cell, and a text that ends in ? is unsure."""
    cells = [
        Cell(
            row,
            column,
            (0, 0, 1, 1),
            text and text.removesuffix("?"),
            sure=not (text or "").endswith("?"),
            confidence=1.0,
            span=(spans or {}).get((row, column), (1, 1)),
            picture=lambda: np.full((40, 80), 200, np.uint8),
            is_words=text is None or any(map(str.isalpha, text)),
        )
        for row, texts in enumerate(rows)
        for column, text in enumerate(texts)
        if text is not ...
    ]
    return Form(cells, [], name)
