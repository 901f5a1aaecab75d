"""Synthetic labelled symbols: characters of Pillow's own font, each turned and shifted at random."""

import gzip
import struct

import numpy as np
from PIL import Image, ImageDraw, ImageFont

FONT = ImageFont.load_default(36)


def printed(symbols, each, seed=0):
    """Return 50 x 50 pictures, light on dark, and their labels."""
    random, pictures, labels = np.random.default_rng(seed), [], list(symbols) * each
    for label in labels:
        picture = Image.new("L", (50, 50))
        ImageDraw.Draw(picture).text((25, 25), label, 255, FONT, anchor="mm", stroke_width=1)
        turn, *shift = random.uniform(-1, 1, 3) * [8, 1, 1]
        pictures.append(np.asarray(picture.rotate(turn, Image.Resampling.BILINEAR, translate=shift)))
    return np.array(pictures), labels


def write_folders(folder, pictures, labels):
    """Save the pictures dark on light, in a folder for each label."""
    for index, (picture, label) in enumerate(zip(pictures, labels, strict=True)):
        (folder / label).mkdir(parents=True, exist_ok=True)
        Image.fromarray(255 - picture).save(folder / label / f"{index}.png")
    return folder


def write_idx(folder, part, pictures, labels, suffix=""):
    folder.mkdir(exist_ok=True)
    for kind, array in ("images", pictures), ("labels", np.array(labels, np.uint8)):
        data = struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes()
        (folder / f"{part}-{kind}-idx{array.ndim}-ubyte{suffix}").write_bytes(gzip.compress(data) if suffix else data)
    return folder
