import cv2
import numpy as np

from flawline.vision.comparison import Reference, describe, deviation, limit_of, spreads_of


def washer(x=64, hole=False):
    picture = cv2.circle(np.full((128, 128), 0.9, np.float32), (x, 64), 36, 0.3, 22)
    return cv2.GaussianBlur(cv2.circle(picture, (x + 36, 64), 6, 0.9, -1) if hole else picture, (0, 0), 1)


def test_a_shift_is_borne_and_a_hole_is_found_in_its_place():
    sound = [Reference(describe(washer()), np.ones((16, 16), np.float32))]
    shifted, holed = (deviation(describe(each), sound) for each in (washer(72), washer(72, hole=True)))
    assert holed.max() > 2 * shifted.max()
    assert np.abs(np.subtract(np.unravel_index(holed.argmax(), holed.shape), (8, 13.5))).max() <= 1.5


def test_a_place_that_varies_among_sound_parts_gets_a_wider_spread():
    left_out = np.full((4, 16, 16), 4, np.float32)
    left_out[:, :3, :3] = 20
    spreads = spreads_of(left_out)
    assert (spreads[0, 1, 1], spreads[0, 9, 9]) == (20, 4)


def test_one_stray_picture_does_not_set_the_limit():
    assert limit_of(np.array([2.0] * 40 + [9.0])) == limit_of(np.array([2.0] * 41)) > 2
