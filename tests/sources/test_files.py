"""Ordinary files, as other programs write them, give the right pictures, times and sizes."""

from fractions import Fraction
from types import SimpleNamespace

import av
import cv2
import imagecodecs
import numpy as np
import pydicom
import pytest
import tifffile
from pydicom import uid
from pydicom.encaps import encapsulate

from flawline.core.errors import InputError
from flawline.core.part import Part
from flawline.sources.files.images import read_pages, technique_of
from flawline.sources.frames import file_frames
from flawline.sources.parts import files_of, find_parts, misgivings

PICTURE = np.random.default_rng(0).integers(1000, 4000, (64, 96)).astype(np.uint16)


def tags(**values):
    data = pydicom.Dataset()
    data.update(values)
    return data


def radiograph(pixels=PICTURE, **values):
    data = tags(SOPClassUID=uid.DigitalXRayImageStorageForPresentation)
    data.set_pixel_data(pixels, "MONOCHROME2", 16)
    data.update(values)
    return data


def saved(data, path):
    data.save_as(path, enforce_file_format=True)
    return path


@pytest.mark.parametrize(
    ("spacing", "mm_per_px"),
    [
        ({"ImagerPixelSpacing": [0.4, 0.4]}, 0.2),
        ({"PixelSpacing": [0.3, 0.3]}, 0.3),
        ({"ImagerPixelSpacing": [0.4, 0.4], "PixelSpacing": [0.3, 0.3]}, 0.3),
        ({"ImagerPixelSpacing": [0.4, 0.4], "PixelSpacing": [0.4, 0.4]}, 0.2),
    ],
)
def test_only_the_detectors_spacing_is_divided_by_the_magnification(tmp_path, spacing, mm_per_px):
    path = saved(radiograph(EstimatedRadiographicMagnificationFactor=2, **spacing), tmp_path / "a.dcm")
    assert technique_of([path]).mm_per_px == pytest.approx(mm_per_px)


def test_padding_stretches_no_range(tmp_path):
    data = radiograph(np.pad(PICTURE, 4, constant_values=65535))
    data.add_new("PixelPaddingValue", "US", 65535)
    (page,) = read_pages(saved(data, tmp_path / "a.dcm"))
    assert page.max() == PICTURE.max()
    assert np.array_equal(page[4:-4, 4:-4], PICTURE)


def test_functional_groups_give_spacing_and_rescale(tmp_path):
    data = radiograph(
        np.stack([PICTURE, PICTURE]),
        SharedFunctionalGroupsSequence=[tags(PixelMeasuresSequence=[tags(PixelSpacing=[0.25, 0.25])])],
        PerFrameFunctionalGroupsSequence=[
            tags(PixelValueTransformationSequence=[tags(RescaleSlope=slope, RescaleIntercept=0)]) for slope in (1, 2)
        ],
    )
    path = saved(data, tmp_path / "a.dcm")
    assert technique_of([path]).mm_per_px == 0.25
    assert np.array_equal(read_pages(path), [PICTURE, 2 * PICTURE])


def test_dicom_without_a_preamble(tmp_path):
    data = radiograph()
    del data.file_meta
    data.save_as(tmp_path / "IM1", implicit_vr=True, little_endian=True)
    assert np.array_equal(read_pages(tmp_path / "IM1"), [PICTURE])


def test_dicom_in_12_bit_jpeg(tmp_path):
    data = radiograph(BitsStored=12, HighBit=11)
    data.file_meta.TransferSyntaxUID = uid.JPEGExtended12Bit
    data.PixelData = encapsulate([imagecodecs.jpeg8_encode(PICTURE, 100, bitspersample=12)])
    assert np.abs(read_pages(saved(data, tmp_path / "a.dcm"))[0] - PICTURE.astype(int)).max() <= 2


def test_a_second_export_and_a_presentation_state_are_no_views(tmp_path):
    first, second = radiograph(InstanceNumber=1), radiograph(PICTURE + 1, InstanceNumber=2)
    state = tags(SOPClassUID=uid.GrayscaleSoftcopyPresentationStateStorage, SOPInstanceUID=uid.generate_uid())
    state.file_meta = pydicom.dataset.FileMetaDataset(tags(TransferSyntaxUID=uid.ExplicitVRLittleEndian))
    for name, data in {"a": first, "b": first, "c": second, "d": state}.items():
        saved(data, tmp_path / f"{name}.dcm")
    (part,) = find_parts([tmp_path])
    assert [path.stem for path in files_of(part)] == ["a", "c"]


@pytest.mark.parametrize(
    ("stored", "options"),
    [
        (PICTURE, {"compression": "lzma"}),
        (PICTURE, {"compression": "zstd"}),
        (65535 - PICTURE, {"photometric": "miniswhite"}),
        (np.rot90(PICTURE), {"extratags": [(274, "H", 1, 6)]}),
    ],
)
def test_a_tiff_is_read_as_it_is_shown(tmp_path, stored, options):
    tifffile.imwrite(tmp_path / "a.tif", stored, **options)
    assert np.array_equal(read_pages(tmp_path / "a.tif"), [PICTURE])


def test_a_planar_tiff(tmp_path):
    planes = np.stack([PICTURE, PICTURE + 1, PICTURE + 2])
    tifffile.imwrite(tmp_path / "a.tif", planes, photometric="rgb", planarconfig="separate")
    assert np.array_equal(read_pages(tmp_path / "a.tif"), [np.moveaxis(planes, 0, -1)])


@pytest.mark.parametrize("axes", ["TYX", "CYX"])
def test_an_imagej_stack_with_one_directory(tmp_path, axes):
    views = np.stack([PICTURE + k for k in range(5)])
    tifffile.imwrite(tmp_path / "a.tif", views, imagej=True, truncate=True, metadata={"axes": axes})
    assert np.array_equal(read_pages(tmp_path / "a.tif"), views)


def test_a_thumbnail_is_no_view(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(PICTURE[::4, ::4], subfiletype=1, metadata=None)
        file.write(PICTURE, metadata=None)
    assert np.array_equal(read_pages(tmp_path / "a.tif"), [PICTURE])


def written(path, picture):
    if path.suffix == ".dcm":
        return saved(radiograph(picture.astype(np.uint16)), path)
    (tifffile.imwrite if path.suffix == ".tif" else cv2.imwrite)(str(path), picture)
    return path


@pytest.mark.parametrize("suffix", [".bmp", ".pgm", ".tif", ".dcm", ".jpg", ".png"])
@pytest.mark.parametrize("tail", [b"", bytes(2011)])
def test_a_stalled_copy_is_refused(tmp_path, suffix, tail):
    path = written(tmp_path / f"a{suffix}", (PICTURE // 16).astype(np.uint8))
    path.write_bytes(path.read_bytes()[:-2011] + tail)
    with pytest.raises(InputError):
        read_pages(path)


@pytest.mark.parametrize("suffix", [".bmp", ".pgm", ".tif", ".dcm"])
def test_a_black_border_or_a_round_field_is_no_stall(tmp_path, suffix):
    bordered = np.pad((PICTURE // 16).astype(np.uint8), 20)
    for picture in (bordered, cv2.circle(np.zeros((120, 120), np.uint8), (60, 60), 45, 200, -1)):
        assert np.array_equal(read_pages(written(tmp_path / f"a{suffix}", picture)), [picture])


def filmed(path, codec="libx264", form=None, pix_fmt="yuv420p", start=0, mirrored=False):
    """Twelve frames at 25 a second, with a bright left side, and the frame's number in the grey of the right."""
    with av.open(path, "w", form) as container:
        stream = container.add_stream(codec, 25, {"bf": "2", "b_strategy": "0"} if codec == "libx264" else {})
        stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = 96, 64, pix_fmt
        if mirrored:
            stream.set_display_rotation(0, hflip=True)
        for number in range(12):
            picture = np.full((64, 96), 3000 * number + 1, np.uint16)
            picture[:, :32] = 60000
            frame = av.VideoFrame.from_ndarray(picture, "gray16le")
            frame.pts, frame.time_base = start + number, Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mkv", {"start": 250}),
        ("a.m2ts", {"form": "mpegts", "start": 250}),
        ("a.avi", {}),
        ("a.h264", {}),
        ("a.unheard", {"form": "nut"}),
    ],
)
def test_frames_come_in_order_with_times_from_the_first(tmp_path, name, options):
    frames = list(file_frames([filmed(tmp_path / name, **options)]))
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(12) / 25, abs=1e-3)
    assert np.all(np.diff([frame.image[:, 48:].mean() for frame in frames]) > 0)


def test_metadata_that_is_not_utf_8(tmp_path):
    path = filmed(tmp_path / "a.avi")
    path.write_bytes(path.read_bytes().replace(b"Lavf", "Näht".encode("cp1252")))
    assert len(list(file_frames([path]))) == 12


def test_deep_video_keeps_its_depth(tmp_path):
    frames = list(file_frames([filmed(tmp_path / "a.mkv", "ffv1", pix_fmt="gray16le")]))
    assert frames[1].image[0, -1, 0] == 3001


def test_a_mirrored_video_is_read_as_it_is_shown(tmp_path):
    image = next(file_frames([filmed(tmp_path / "a.mp4", mirrored=True)])).image
    assert image[:, :32].mean() < 20 < 200 < image[:, -30:].mean()


@pytest.mark.parametrize("name", ["a.mkv", "a.avi"])
@pytest.mark.parametrize("has_zeros", [False, True])
def test_a_stalled_video_is_refused(tmp_path, name, has_zeros):
    data = filmed(tmp_path / name, "rawvideo").read_bytes()
    (tmp_path / name).write_bytes(data[: len(data) // 2].ljust(len(data) * has_zeros, b"\0"))
    with pytest.raises(InputError):
        list(file_frames([tmp_path / name]))


def test_a_systems_own_folders_are_no_parts(tmp_path):
    for folder in ("one", "two", "@eaDir", "$RECYCLE.BIN", "one/@eaDir"):
        (tmp_path / folder).mkdir()
        cv2.imwrite(str(tmp_path / folder / "1.png"), PICTURE)
    assert [part.source.name for part in find_parts([tmp_path])] == ["one", "two"]


@pytest.mark.parametrize(
    ("name", "codec", "form"),
    [("a.ts", "libx264", "mpegts"), ("a.mjpeg", "mjpeg", "mjpeg"), ("a.y4m", "wrapped_avframe", "yuv4mpegpipe")],
)
def test_a_cut_shows_in_video_that_states_no_length(tmp_path, name, codec, form):
    path = filmed(tmp_path / name, codec, form, "yuvj420p" if codec == "mjpeg" else "yuv420p")
    assert len(list(file_frames([path]))) == 12
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError):
        list(file_frames([path]))


def test_a_cut_shows_in_matroska_that_was_written_to_a_pipe(tmp_path):
    with (path := tmp_path / "a.mkv").open("wb") as file:
        filmed(SimpleNamespace(write=file.write), "rawvideo", "matroska")
    assert len(list(file_frames([path]))) == 12
    path.write_bytes(path.read_bytes()[:-3000])
    with pytest.raises(InputError, match="cut short"):
        list(file_frames([path]))


def test_of_two_magnifications_the_lesser_counts(tmp_path):
    distances = {"DistanceSourceToDetector": 1000, "DistanceSourceToPatient": 500}
    data = radiograph(ImagerPixelSpacing=[0.8, 0.8], EstimatedRadiographicMagnificationFactor=4, **distances)
    technique = technique_of([saved(data, tmp_path / "a.dcm")])
    assert technique.mm_per_px == 0.4
    assert "disagree" in technique.doubts_of_scale[0]


@pytest.mark.parametrize(
    ("taken", "others", "count"),
    [(2, [], 0), (3, [], 1), (2, ["3.tif.part"], 1), (2, ["w/1.png"], 0), (2, ["w/1.png", "w/2.png", "w/3.png"], 1)],
)
def test_signs_of_missing_views_are_doubts(tmp_path, taken, others, count):
    for number in (1, 2):
        saved(radiograph(ImagesInAcquisition=taken), tmp_path / f"{number}.dcm")
    for name in others:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(b"half of a picture" * 10)
    assert [each.code for each in misgivings(Part((tmp_path,)))[0]] == ["views_missing"] * count
