"""A crowd of dots as one picture, which a browser shows far sooner than it can draw them."""

import base64
import io
from typing import Any

import numpy as np
from PIL import Image, ImageColor

WIDTH, HEIGHT = 2400, 1200
"""About twice the size at which it is shown, which smooths the dots' edges."""


def picture(xy: np.ndarray, shades: np.ndarray, colours: list[str], size: float, bounds: np.ndarray) -> dict[str, Any]:
    """A Plotly layout image. Dot i has `colours[shades[i]]`, and covers earlier dots. `size` is in screen pixels.

    `bounds` is the low corner and the high corner, with a margin round the dots.
    """
    distinct, codes = np.unique(colours, return_inverse=True)
    (left, bottom), (right, top) = bounds.tolist()
    across, down = ((xy - [left, top]) / [right - left, bottom - top] * [WIDTH, HEIGHT]).astype(int).T
    dx, dy = np.mgrid[-8:9, -8:9]
    disc = (dy * WIDTH + dx)[np.hypot(dx, dy) <= size]
    pixels = np.zeros(WIDTH * HEIGHT, np.uint8)
    pixels[(down * WIDTH + across)[:, None] + disc] = 1 + codes.astype(np.uint8)[shades, None]
    image, file = Image.fromarray(pixels.reshape(HEIGHT, WIDTH)), io.BytesIO()
    image.putpalette([part for each in ("#0000", *distinct) for part in ImageColor.getrgb(each)], "RGBA")
    image.save(file, "PNG", compress_level=2)
    place = {"xref": "x", "yref": "y", "x": left, "y": top, "sizex": right - left, "sizey": top - bottom}
    source = f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
    return {"source": source, "sizing": "stretch", "layer": "below", **place}
