"""PNG and JPEG files as cameras and editors save them, against Pillow."""

import io
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from PIL import Image, ImageOps
from support import Array
from support.images import noise, passing, received, refused

BYTES = passing([None, None, 3], np.uint8)
PIXELS = noise(24, 40)


def encoded(image: Image.Image | Array, form: str, **options: Any) -> bytes:
    stream = io.BytesIO()
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(
        stream, form, **options
    )
    return stream.getvalue()


def in_mode(mode: str, form: str, **options: Any) -> bytes:
    return encoded(Image.fromarray(PIXELS).convert(mode), form, **options)


def chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(rows: list[Array], size: tuple[int, int], depth: int = 8, interlaced: int = 0) -> bytes:
    """For the forms that Pillow does not write."""
    header = struct.pack(">IIBBBBB", *size, depth, 2, 0, 0, interlaced)
    data = zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows))
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", data) + chunk(b"IEND", b"")
    )


def interlaced() -> bytes:
    passes = ["0088", "0488", "4084", "0244", "2042", "0122", "1021"]  # Adam7's starts and steps.
    rows = []
    for top, left, down, across in (map(int, digits) for digits in passes):
        rows.extend(PIXELS[top::down, left::across])
    return png(rows, (40, 24), interlaced=1)


def decode(folder: Path, content: bytes) -> tuple[Array, str]:
    (folder / "photo").write_bytes(content)
    return received(BYTES, folder / "photo")


PNG, JPEG = in_mode("RGB", "PNG"), in_mode("RGB", "JPEG")

FORMS = {
    **{f"PNG {mode}": in_mode(mode, "PNG") for mode in ["1", "L", "LA", "P", "RGB", "RGBA"]},
    **{f"JPEG {mode}": in_mode(mode, "JPEG") for mode in ["L", "RGB", "CMYK"]},
    "JPEG with black ink": encoded(Image.frombytes("CMYK", (9, 7), noise(7, 9, 4)), "JPEG"),
    "progressive": in_mode("RGB", "JPEG", progressive=True),
    "JPEG with more after it": JPEG + b"a video",
    "interlaced": interlaced(),
    "a bad colour profile": in_mode("RGB", "PNG", icc_profile=b"nonsense"),
    "16 bits": png(list((PIXELS.astype(np.uint16) * 257).astype(">u2")), (40, 24), depth=16),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms(form: str, tmp_path: Path) -> None:
    pixels, notices = decode(tmp_path, FORMS[form])
    expected = np.asarray(Image.open(io.BytesIO(FORMS[form])).convert("RGB"), int)
    assert np.abs(pixels - expected).max() <= ("JPEG" in form)  # Decoders may round otherwise.
    assert "transparency" not in notices


def test_grey_of_16_bits_is_scaled(tmp_path: Path) -> None:
    grey = PIXELS[..., 0]
    pixels, _ = decode(tmp_path, encoded(grey.astype(np.uint16) * 257, "PNG"))
    assert (pixels == grey[..., None]).all()


def test_transparency_is_dropped_with_a_notice(tmp_path: Path) -> None:
    pixels, notices = decode(tmp_path, encoded(noise(5, 6, 4), "PNG"))
    assert (pixels == noise(5, 6, 4)[..., :3]).all()
    assert "transparency is dropped" in notices


def exif(orientation: int, order: str) -> bytes:
    start = struct.pack(f"{order}2sHIH", b"II" if order == "<" else b"MM", 42, 8, 2)
    maker = struct.pack(f"{order}HHI4s", 0x10F, 2, 4, b"abc")
    return start + maker + struct.pack(f"{order}HHIHHI", 0x112, 3, 1, orientation, 0, 0)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientations(orientation: int, tmp_path: Path) -> None:
    for content in [
        in_mode("RGB", "JPEG", exif=b"Exif\0\0" + exif(orientation, "<")),
        in_mode("RGB", "JPEG", exif=b"Exif\0\0" + exif(orientation, ">")),
        in_mode("RGB", "PNG", exif=exif(orientation, ">")),
        PNG[:-12] + chunk(b"eXIf", exif(orientation, "<")) + PNG[-12:],
    ]:
        pixels, notices = decode(tmp_path, content)
        upright = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(content))), int)
        assert pixels.shape == upright.shape
        assert np.abs(pixels - upright).max() <= 1
        assert ("turned upright" in notices) == (orientation > 1)


@pytest.mark.parametrize("data", [exif(6, "<")[:24], exif(9, "<"), b"II*\0\xff\xff\xff\xff", b"M"])
def test_damaged_exif_gives_a_warning(data: bytes, tmp_path: Path) -> None:
    pixels, notices = decode(tmp_path, in_mode("RGB", "JPEG", exif=b"Exif\0\0" + data))
    assert pixels.shape == PIXELS.shape
    assert "EXIF data is damaged" in notices


SIZE_AT = JPEG.index(b"\xff\xc0") + 5

BAD_FILES = {
    "cut PNG": (PNG[:-100], "cut short"),
    "PNG with no end": (PNG[:-12], "cut short"),
    "PNG with a changed byte": (PNG[:99] + bytes([PNG[99] ^ 1]) + PNG[100:], "cannot be decoded"),
    "PNG that lacks rows": (png(list(PIXELS), (40, 25)), "Not enough image data"),
    "giant PNG": (png([], (2**31 - 1, 2**31 - 1)), "limit of 134217728 pixels"),
    "cut JPEG": (JPEG[:-100], "Premature end"),
    "cut progressive JPEG": (FORMS["progressive"][:-100], "Premature end"),
    "JPEG with a hole": (JPEG[:-200] + JPEG[-2:], "Corrupt JPEG data"),
    "giant JPEG": (JPEG[:SIZE_AT] + b"\xf0" * 4 + JPEG[SIZE_AT + 4 :], "61680 by 61680"),
    **{
        form: (in_mode("RGB", form), f"{form} image; convert it to PNG or JPEG")
        for form in ["WebP", "GIF", "BMP", "TIFF", "AVIF"]
    },
    "HEIC": (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "a HEIC image; convert it"),
}


@pytest.mark.parametrize("fault", BAD_FILES)
def test_bad_files(fault: str, tmp_path: Path) -> None:
    content, message = BAD_FILES[fault]
    (tmp_path / "photo").write_bytes(content)
    [line] = refused(BYTES, tmp_path / "photo").splitlines()
    assert line.startswith(f"nnweld: {tmp_path}/photo: ")
    assert message in line
