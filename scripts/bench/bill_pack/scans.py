"""Makes a clean PDF look as if it had been printed and then scanned or photographed."""

import io
from random import Random
from typing import Any, Literal

import pypdfium2
from PIL import Image, ImageChops, ImageFilter
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

# "turned" is a JPEG from a scanner, lying on its side.
Scan = Literal["photo", "scanner_jpeg", "scanner_pdf", "turned"]


def photographed(page: Any, chance: Random) -> Any:
    """On a table, under a warm and uneven light."""
    border = page.width // 20
    table = chance.choice([(96, 72, 52), (70, 74, 80), (150, 132, 110)])
    image = Image.new("RGB", (page.width + 2 * border, page.height + 2 * border), table)
    image.paste(page, (border, border))
    image = image.rotate(chance.uniform(-3, 3), Image.Resampling.BICUBIC, fillcolor=table)
    corners = [chance.randint(195, 255) for _ in range(4)]
    light = Image.frombytes("RGB", (2, 2), bytes(level - tint for level in corners for tint in (0, 4, 16)))
    return ImageChops.multiply(image, light.resize(image.size, Image.Resampling.BILINEAR))


def as_jpeg(page: Any, how: Scan, chance: Random) -> bytes:
    if how == "photo":
        image = photographed(page, chance)
    else:
        image = page.convert("L").rotate(chance.uniform(-2, 2), Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    image = image.filter(ImageFilter.GaussianBlur(chance.uniform(0.4, 0.8)))
    # Pillow's own noise cannot be seeded.
    noise = Image.frombytes("L", image.size, chance.randbytes(image.width * image.height)).convert(image.mode)
    image = Image.blend(image, noise, chance.uniform(0.05, 0.1))
    if how == "turned":
        image = image.transpose(chance.choice([Image.Transpose.ROTATE_90, Image.Transpose.ROTATE_270]))
    output = io.BytesIO()
    image.save(output, "JPEG", quality=chance.randint(60, 80))
    return output.getvalue()


def scan(pdf: bytes, how: Scan, chance: Random) -> bytes:
    pixels_per_point = chance.randint(150, 200) / 72
    document = pypdfium2.PdfDocument(pdf)
    pages = [as_jpeg(page.render(scale=pixels_per_point).to_pil(), how, chance) for page in document]
    document.close()
    if how != "scanner_pdf":
        # Unpacked so that a second page is an error, and is never silently lost.
        (only_page,) = pages
        return only_page
    output = io.BytesIO()
    canvas = Canvas(output, invariant=True)
    for jpeg in pages:
        image = ImageReader(io.BytesIO(jpeg))
        width, height = (pixels / pixels_per_point for pixels in image.getSize())
        canvas.setPageSize((width, height))
        canvas.drawImage(image, 0, 0, width, height)
        canvas.showPage()
    canvas.save()
    return output.getvalue()
