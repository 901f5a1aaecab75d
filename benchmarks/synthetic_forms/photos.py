"""Photographing a sheet: curled, at an angle, on a desk, in poor light, out of focus, shrunk and compressed."""

import cv2
import numpy as np

from noron.digits.forms.mesh import Mesh
from synthetic_forms.sheets import ROW, Sheet


def photograph(
    sheet: Sheet, random: np.random.Generator, *, row: float, tilt: float = 1.0, desk: float = 0.08
) -> tuple[np.ndarray, Mesh]:
    """Return a grey photo whose rows are about ``row`` pixels high, and the table's mesh in it.

    ``tilt`` scales the angle and the curl, and ``desk`` is the border round the sheet, as a share of it.
    """
    uniform, (height, width) = random.uniform, sheet.light.shape
    light, nodes = _curled(sheet.light, sheet.mesh.nodes, tilt, random) if desk else (sheet.light, sheet.mesh.nodes)
    corners, scale = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32), max(row / ROW, 1)
    angle = random.normal(0, 0.05 * tilt)
    placed = (corners + random.normal(0, 0.025 * tilt, (4, 2)) * (width, height)) @ _turning(angle) * scale
    placed -= placed.min(axis=0) - desk * np.ptp(placed, axis=0)
    size = (placed.max(axis=0) + placed.min(axis=0)).astype(int)
    view = cv2.getPerspectiveTransform(corners, placed.astype(np.float32))
    photo = cv2.warpPerspective(light, view, size, borderValue=uniform(0.1, 0.8) if desk else 1)
    nodes = cv2.perspectiveTransform(nodes.astype(np.float32), view)
    if row < ROW:
        photo = cv2.resize(photo, None, fx=row / ROW, fy=row / ROW, interpolation=cv2.INTER_AREA)
        nodes = (nodes + 0.5) * row / ROW - 0.5
    blur = np.hypot(0.3, uniform(0, 1, 2) ** 2 * min(0.045 * row, 0.6 + 0.02 * row))
    photo = cv2.GaussianBlur(photo, (0, 0), blur[0], sigmaY=blur[1])
    if random.random() < 0.35:  # A phone's sharpening leaves a halo.
        photo += uniform(0.3, 1.2) * (photo - cv2.GaussianBlur(photo, (0, 0), 1.4))
    photo *= _lighting(photo.shape, random) * uniform(150, 270)
    photo += random.standard_normal(photo.shape, np.float32) * uniform(0.5, 5) + uniform(0, 25)
    saved = cv2.imencode(".jpg", photo.clip(0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, int(uniform(40, 95))])
    return cv2.imdecode(saved[1], cv2.IMREAD_GRAYSCALE), Mesh(nodes, sheet.mesh.spans)


def _turning(angle: float) -> np.ndarray:
    return np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


def _curled(light: np.ndarray, nodes: np.ndarray, tilt: float, random) -> tuple[np.ndarray, np.ndarray]:
    bends = random.normal(0, 0.005 * tilt * min(light.shape), (4, 4, 2)).astype(np.float32)
    shifts = cv2.resize(bends, light.shape[::-1], interpolation=cv2.INTER_CUBIC)
    moved = nodes = nodes.astype(np.float32)
    for _ in range(4):
        moved = nodes - cv2.remap(shifts, moved, None, cv2.INTER_LINEAR)
    places = np.indices(light.shape, np.float32)[::-1].transpose(1, 2, 0) + shifts
    return cv2.remap(
        light, np.ascontiguousarray(places), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    ), moved


def _lighting(shape, random) -> np.ndarray:
    """A slow change across the page, and perhaps the edge of the phone's own shadow."""
    light = cv2.resize(random.uniform(random.uniform(0.55, 1), 1, (3, 3)).astype(np.float32), (96, 96))
    if random.random() < 0.35:
        across = np.tensordot(random.normal(size=2), np.indices((96, 96)) - random.uniform(20, 76, (2, 1, 1)), 1)
        light *= 1 - random.uniform(0.15, 0.5) * (across / random.uniform(1, 8)).clip(0, 1).astype(np.float32)
    return cv2.resize(light, shape[::-1])
