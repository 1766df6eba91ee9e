"""Reads the text in a picture with PP-OCR. Munshi runs this as a child program; ocr.rs is the other side.

Standard input holds one line of JSON, and then the picture as rows of RGB bytes. Standard output gets one line of JSON.
"""

import json
import math
import statistics
import sys
from pathlib import Path
from typing import Any

import cv2
import numpy
import rapidocr
from rapidocr.ch_ppocr_rec import TextRecInput
from rapidocr.utils.process_img import get_rotate_crop_image

# The models come inside the package. Naming their files keeps it from ever downloading one.
MODELS = Path(rapidocr.__file__).parent / "models"
SETTINGS = {
    "Det.model_path": str(MODELS / "PP-OCRv6_det_small.onnx"),
    "Rec.model_path": str(MODELS / "PP-OCRv6_rec_small.onnx"),
    "Cls.model_path": str(MODELS / "ch_ppocr_mobile_v2.0_cls_mobile.onnx"),
    "Global.use_cls": False,
    "Global.log_level": "critical",
    "Global.max_side_len": 1600,
    # A batch is padded to its longest line, which costs more than batching saves.
    "Rec.rec_batch_num": 1,
}
LINES_THAT_DECIDE_WHICH_WAY_IS_UP = 5


def recognise(engine: Any, crops: list[Any]) -> list[tuple[str, float]]:
    found = engine._load_rec_model()(TextRecInput(img=crops))
    return [(text, float(score)) for text, score in zip(found.txts, found.scores, strict=True)]


def long_side(corners: Any) -> Any:
    """The direction of a line of text. A tall box is cropped so that its top comes first, and so points down."""
    across, down = corners[1] - corners[0], corners[3] - corners[0]
    return down if numpy.linalg.norm(down) >= 1.5 * numpy.linalg.norm(across) else across


def upright_angle(engine: Any, picture: Any, boxes: list[Any]) -> float:
    """The degrees by which the picture must turn clockwise for its lines to run from left to right."""
    longest = sorted(boxes, key=lambda box: -numpy.linalg.norm(long_side(box)))[: max(len(boxes) // 3, 1)]
    angle = statistics.median_low(math.degrees(math.atan2(*long_side(box)[::-1])) for box in longest)
    crops = [get_rotate_crop_image(picture, box) for box in longest[-LINES_THAT_DECIDE_WHICH_WAY_IS_UP:]]
    as_cropped, upside_down = (
        sum(score * len(text) for text, score in recognise(engine, [numpy.rot90(crop, turns).copy() for crop in crops]))
        for turns in (0, 2)
    )
    return -angle if as_cropped >= upside_down else 180 - angle


def turning(picture: Any, angle: float) -> Any:
    return cv2.getRotationMatrix2D((picture.shape[1] / 2, picture.shape[0] / 2), -angle, 1)


def upright_crop(picture: Any, angle: float, spot: list[float]) -> Any:
    """Cuts out a spot, given as left, top, right and bottom on the turned picture."""
    left, top, right, bottom = spot
    moved = turning(picture, angle) - [[0, 0, left], [0, 0, top]]
    size = (max(round(right - left), 1), max(round(bottom - top), 1))
    return cv2.warpAffine(picture, moved, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def read_page(engine: Any, picture: Any) -> dict[str, Any]:
    boxes = engine(picture, use_rec=False).boxes
    if boxes is None or len(boxes) == 0:
        return {"angle": 0, "lines": []}
    boxes = [numpy.array(box, dtype=numpy.float32) for box in boxes]
    angle = upright_angle(engine, picture, boxes)
    spots, crops = [], []
    for box in boxes:
        turned = cv2.transform(box[None], turning(picture, angle))[0]
        xs, ys = numpy.sort(turned[:, 0]), numpy.sort(turned[:, 1])
        spots.append([float(side) for side in (xs[:2].mean(), ys[:2].mean(), xs[2:].mean(), ys[2:].mean())])
        # Starting from the corner that is top left once upright straightens this line by its own slant.
        corners = numpy.roll(box, -int(turned.sum(axis=1).argmin()), axis=0)
        width, height = (max(float(numpy.linalg.norm(corners[at] - corners[0])), 1) for at in (1, 3))
        flat = numpy.array([[0, 0], [width, 0], [width, height], [0, height]], dtype=numpy.float32)
        warp, size = cv2.getPerspectiveTransform(corners, flat), (round(width), round(height))
        crops.append(cv2.warpPerspective(picture, warp, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE))
    return {"angle": angle, "lines": lines_of(spots, recognise(engine, crops))}


def read_again(engine: Any, picture: Any, angle: float, spots: list[list[float]]) -> dict[str, Any]:
    """Reads some spots a second time, in grey and with full contrast, so that the same slip is less likely."""
    greys = [cv2.cvtColor(upright_crop(picture, angle, spot), cv2.COLOR_BGR2GRAY) for spot in spots]
    wide = [cv2.resize(cv2.normalize(grey, grey, 0, 255, cv2.NORM_MINMAX), None, fx=1.3, fy=1) for grey in greys]
    crops = [cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR) for grey in wide]
    return {"angle": angle, "lines": lines_of(spots, recognise(engine, crops))}


def lines_of(spots: list[list[float]], texts: list[tuple[str, float]]) -> list[dict[str, Any]]:
    return [{"spot": spot, "text": text, "score": score} for spot, (text, score) in zip(spots, texts, strict=True)]


def main() -> None:
    request = json.loads(sys.stdin.buffer.readline())
    pixels = numpy.frombuffer(sys.stdin.buffer.read(), dtype=numpy.uint8)
    picture = cv2.cvtColor(pixels.reshape(request["height"], request["width"], 3), cv2.COLOR_RGB2BGR)
    engine = rapidocr.RapidOCR(params=SETTINGS)
    if spots := request["spots"]:
        print(json.dumps(read_again(engine, picture, request["angle"], spots)))
    else:
        print(json.dumps(read_page(engine, picture)))


if __name__ == "__main__":
    main()
