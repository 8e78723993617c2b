import av
import cv2
import numpy as np
import pytest

from flawline import InputError
from flawline.core.part import Part
from flawline.sources.frames import frames_at
from flawline.sources.parts import find_parts
from flawline.sources.views import read_views

PAGES = [np.random.default_rng(seed).integers(0, 60_000, (48, 64), np.uint16) for seed in range(6)]


def write_video(path, codec, frames=40, **options):
    rng = np.random.default_rng(0)
    with av.open(path, "w", options=options) as container:
        stream = container.add_stream(codec, 25, width=64, height=48, pix_fmt="yuv420p", bit_rate=4_000_000)
        for level in range(frames):
            grey = (20 + 5 * level + rng.integers(-15, 16, (48, 64))).astype(np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(grey, "gray")))
        container.mux(stream.encode())


def test_a_folder_is_read_in_natural_order_without_its_other_files(tmp_path):
    for name, page in zip(("v2.PNG", "V10 [ü].png", "v1.tif"), PAGES, strict=False):
        (tmp_path / name).write_bytes(cv2.imencode(name[-4:], page)[1].tobytes())
    for name in ("Thumbs.db", "truth.csv", "._v2.PNG"):
        (tmp_path / name).write_text("not a picture")
    listed = sorted(path for path in tmp_path.iterdir() if path.name[0] in "vV")
    for sources in ([tmp_path], listed):
        (part,) = find_parts(sources)
        views = read_views(part)
        assert views.names == ["v1.tif", "v2.PNG", "V10 [ü].png"]
        np.testing.assert_array_equal(views.images, [PAGES[2], PAGES[0], PAGES[1]])


def test_each_multi_page_tiff_is_a_part_and_half_of_one_is_an_error(tmp_path):
    for name in "ab":
        cv2.imwritemulti(str(tmp_path / f"{name}.tif"), PAGES)
    a, b = find_parts([tmp_path])
    np.testing.assert_array_equal(read_views(a).images, PAGES)
    b.source.write_bytes(b.source.read_bytes()[:25_000])
    assert find_parts([tmp_path]) == [a, b]
    with pytest.raises(InputError, match=r"b\.tif cannot be read"):
        read_views(b)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [("v.mp4", "libx264", {"movflags": "faststart"}), ("v.mkv", "libx264", {}), ("v.avi", "mpeg4", {})],
)
def test_a_video_is_read_whole_or_not_at_all(tmp_path, name, codec, options):
    write_video(path := tmp_path / name, codec, **options)
    levels = [image.mean() for image in read_views(Part((path,))).images]
    np.testing.assert_allclose(levels, 20 + 5 * np.arange(40), atol=2)
    path.write_bytes(path.read_bytes()[: int(0.75 * path.stat().st_size)])
    with pytest.raises(InputError, match=name):
        read_views(Part((path,)))


def test_a_header_that_claims_too_much_is_refused_unread(tmp_path):
    (tmp_path / "big.pgm").write_bytes(b"P5 90000 90000 255\n")
    with pytest.raises(InputError, match="past the limit"):
        read_views(Part((tmp_path,)))


def test_chosen_frames_are_counted_across_files_and_pages(tmp_path):
    pages = [np.full((8, 8), level, np.uint8) for level in range(6)]
    cv2.imwrite(tmp_path / "0.png", pages[0])
    cv2.imwritemulti(str(tmp_path / "1.tif"), pages[1:4])
    cv2.imwritemulti(str(tmp_path / "2.tif"), pages[4:])
    chosen = frames_at(sorted(tmp_path.iterdir()), {5, 2, 9})
    assert [(number, image.max()) for number, image in chosen] == [(2, 2), (5, 5)]
