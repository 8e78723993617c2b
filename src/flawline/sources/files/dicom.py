"""DICOM and DICONDE files become frames, as a viewer shows them, and what their headers say of the part."""

import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pydicom
from pydicom.errors import BytesLengthException, InvalidDicomError
from pydicom.pixels.processing import apply_modality_lut

from flawline.arrays import Array
from flawline.core.errors import InputError, needs_extra
from flawline.sources.files.technique import Technique

# DICONDE keeps the component's name and number in the patient's tags.
IDENTITY = {
    "component_name": "PatientName",
    "component_id": "PatientID",
    "study": "StudyDescription",
    "series": "SeriesDescription",
    "acquired": "AcquisitionDate",
    "kv": "KVP",
    "exposure_ms": "ExposureTime",
    "current_ma": "XRayTubeCurrent",
}
DAMAGE = (InvalidDicomError, BytesLengthException, struct.error, EOFError, AttributeError, ValueError, TypeError)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except (*DAMAGE, OSError, RuntimeError) as error:
        if "missing dependencies" in str(error):
            raise needs_extra(f"The compression of {path}", "jpeg") from error
        cause = getattr(error, "strerror", None) or "it is damaged, cut short or not a DICOM picture"
        raise InputError(f"{path} cannot be read: {cause}.") from error


def header(path: Path) -> tuple[int, int, int]:
    with _reading(path):
        data = pydicom.dcmread(path, stop_before_pixels=True)
        return int(data.Columns), int(data.Rows), int(data.get("NumberOfFrames") or 1)


def place(path: Path) -> tuple[int, int] | None:
    """Its series' number and its own, if it has them."""
    with suppress(InputError), _reading(path):
        data = pydicom.dcmread(path, specific_tags=["SeriesNumber", "InstanceNumber"])
        return int(data.get("SeriesNumber") or 0), int(data.InstanceNumber)
    return None


def _mm_per_px(data: pydicom.Dataset) -> float | None:
    """At the part. PixelSpacing that differs from the detector's own has been corrected already."""
    detector, stated = data.get("ImagerPixelSpacing"), data.get("PixelSpacing")
    if stated and (data.get("PixelSpacingCalibrationType") or (detector and list(stated) != list(detector))):
        return float(max(stated))
    magnification = data.get("EstimatedRadiographicMagnificationFactor")
    if not magnification and data.get("DistanceSourceToDetector") and data.get("DistanceSourceToPatient"):
        magnification = data.DistanceSourceToDetector / data.DistanceSourceToPatient
    spacing = detector or stated
    return float(max(spacing) / (magnification or 1)) if spacing and min(spacing) > 0 else None


def _doubts_of_scale(data: pydicom.Dataset) -> tuple[str, ...]:
    spacing, doubts = data.get("ImagerPixelSpacing") or data.get("PixelSpacing"), []
    if spacing and data.get("ImagerPixelSpacing") and _mm_per_px(data) == float(max(spacing)):
        doubts.append("DICOM gives no magnification, so sizes are those at the detector and may be too large.")
    if spacing and max(spacing) > 1.02 * min(spacing):
        doubts.append("DICOM's pixels are not square. Sizes use their longer side, and may be too large.")
    return tuple(doubts)


def technique(path: Path) -> Technique:
    with _reading(path):
        data = pydicom.dcmread(path, stop_before_pixels=True)
        sign, reversed_ = data.get("PixelIntensityRelationshipSign"), data.PhotometricInterpretation == "MONOCHROME1"
        if float(data.get("RescaleSlope") or 1) < 0:
            reversed_ = not reversed_
        return Technique(
            _mm_per_px(data),
            None if not sign else "bright" if (sign > 0) != reversed_ else "dark",
            {name: str(data.get(tag))[:200] for name, tag in IDENTITY.items() if data.get(tag)},
            _doubts_of_scale(data),
        )


def read_pages(path: Path) -> list[Array]:
    with _reading(path):
        data = pydicom.dcmread(path)
        stored = data.pixel_array
        is_plain = "ModalityLUTSequence" not in data and float(data.get("RescaleSlope") or 1) == 1
        is_plain &= not float(data.get("RescaleIntercept") or 0)
        pages = []
        for page in stored if int(data.get("NumberOfFrames") or 1) > 1 else [stored]:
            shown = page if is_plain else apply_modality_lut(page, data).astype(np.float32)
            if data.PhotometricInterpretation == "MONOCHROME1":
                white = 2 ** int(data.BitsStored) - 1
                shown = white - shown if shown.dtype.kind == "u" else -shown.astype(np.float32)
            pages.append(shown)
        return pages
