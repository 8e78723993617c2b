"""A path tracer for a socket: rough metals, lit from beside the lens.

Metals follow the GGX microfacet model (Walter et al., 2007), sampled by its visible normals (Dupuy and Benyoub, 2023).
Vectors are tuples of x, y and the distance down the bore, in ring radii.
"""

import math
from typing import NamedTuple

import numpy as np

from flawline.arrays import Array
from flawline.vision.kernels import inner_kernel, kernel

Vector = tuple[float, float, float]
WALL, FLOOR, RING, SURROUND, FIRST_ROD = range(5)  # rows of the materials
NOTHING = -1
FAR, NEAR = 1e9, 2e-3
FACE_REACH = 1.4  # of the face's texture
BRIGHTEST_PATH = 0.6  # of light that has bounced. A rare bright path is noise, and no detail

MATERIAL = np.dtype([("colour", "f8", 3), ("roughness", "f8"), ("matte", "f8"), ("facets", "f8")])


class Rods(NamedTuple):
    """Straight stretches of wire or debris. Each is a cylinder, with a ball or a flat face at its start."""

    start: Array
    way: Array
    """Both (3, rods)."""
    length: Array
    radius: Array
    ball: Array
    """The ball's radius, or 0."""
    material: Array


class Scene(NamedTuple):
    lens: complex
    mouth: float
    top: float
    bottom: float
    rods: Rods
    materials: Array
    face: Array
    wall: Array
    floor: Array
    """Textures of (rows, columns, 4): a gain, two slopes, and the material or NOTHING."""
    lamps: Array
    """Points beside the lens."""
    beam: float
    """The power of the cosine by which their light falls off to the side."""
    bounces: int
    ambient: float


@inner_kernel
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inner_kernel
def _step(a: Vector, b: Vector, by: float) -> Vector:
    return a[0] + by * b[0], a[1] + by * b[1], a[2] + by * b[2]


@inner_kernel
def _unit(a: Vector) -> Vector:
    scale = 1 / math.sqrt(_dot(a, a) + 1e-18)
    return a[0] * scale, a[1] * scale, a[2] * scale


@inner_kernel
def _nearest_rod(rods: Rods, origin: Vector, way: Vector, distances: Array) -> float:
    """Fills in each rod's distance. It has no branches and is all in float32, so that it compiles to vector code."""
    zero, one, far, near = np.float32(0), np.float32(1), np.float32(FAR), np.float32(NEAR)
    ox, oy, oz = np.float32(origin[0]), np.float32(origin[1]), np.float32(origin[2])
    dx, dy, dz = np.float32(way[0]), np.float32(way[1]), np.float32(way[2])
    start, axis, length, radius, ball = rods.start, rods.way, rods.length, rods.radius, rods.ball
    for i in range(len(distances)):
        x, y, z = ox - start[0, i], oy - start[1, i], oz - start[2, i]
        slope, height = (
            dx * axis[0, i] + dy * axis[1, i] + dz * axis[2, i],
            x * axis[0, i] + y * axis[1, i] + z * axis[2, i],
        )
        ahead, square = dx * x + dy * y + dz * z, x * x + y * y + z * z
        a, b, c = one - slope * slope, ahead - slope * height, square - height * height - radius[i] * radius[i]
        side = (-b - np.sqrt(abs(b * b - a * c))) / a
        along = height + side * slope
        side = side if (b * b > a * c) & (along > zero) & (along < length[i]) & (side > near) else far
        inside = ahead * ahead - square + ball[i] * ball[i]
        on_ball = -ahead - np.sqrt(abs(inside))
        on_ball = on_ball if (inside > zero) & (on_ball > near) else far
        flat = -height / slope
        flat = flat if (flat > near) & (c + flat * (b + b + a * flat) < zero) else far
        side = side if side < on_ball else on_ball
        distances[i] = side if side < flat else flat
    least = np.int32(2**31 - 1)
    for bits in distances.view(np.int32):  # positive floats are in the order of their bits
        least = min(least, bits)
    return float(np.int32(least).view(np.float32))


@inner_kernel
def _texel(texture: Array, u: float, v: float) -> tuple[float, float, float, int]:
    """At a place from -1 to 1."""
    rows, columns = texture.shape[:2]
    row = min(max(int((v + 1) / 2 * rows), 0), rows - 1)
    column = min(max(int((u + 1) / 2 * columns), 0), columns - 1)
    return texture[row, column, 0], texture[row, column, 1], texture[row, column, 2], int(texture[row, column, 3])


@inner_kernel
def _to_face(scene: Scene, origin: Vector, way: Vector) -> float:
    distance = (scene.top - origin[2]) / way[2]
    if not NEAR < distance < FAR:
        return FAR
    x, y, _ = _step(origin, way, distance)
    return FAR if _texel(scene.face, x / FACE_REACH, y / FACE_REACH)[3] == NOTHING else distance


@inner_kernel
def _hit(scene: Scene, origin: Vector, way: Vector, distances: Array) -> tuple[float, int, Vector, float]:
    """The distance to what a ray meets, and its material, normal and gain there."""
    to_rod, to_face = _nearest_rod(scene.rods, origin, way, distances), _to_face(scene, origin, way)
    a, b = way[0] ** 2 + way[1] ** 2 + 1e-12, origin[0] * way[0] + origin[1] * way[1]
    inside = b * b - a * (origin[0] ** 2 + origin[1] ** 2 - scene.mouth**2)
    to_wall = (math.sqrt(max(inside, 0.0)) - b) / a
    if inside < 0 or to_wall < NEAR or origin[2] + to_wall * way[2] < scene.top:
        to_wall = FAR
    to_floor = (scene.bottom - origin[2]) / way[2] if way[2] > 1e-6 else FAR
    distance = min(to_rod, to_face, to_wall, to_floor)
    if distance >= FAR:
        return FAR, NOTHING, way, 0.0
    x, y, z = _step(origin, way, distance)
    if distance == to_rod:
        rods, i = scene.rods, 0
        while distances[i] != to_rod:
            i += 1
        axis = (float(rods.way[0, i]), float(rods.way[1, i]), float(rods.way[2, i]))
        out = (x - rods.start[0, i], y - rods.start[1, i], z - rods.start[2, i])
        normal = _step(out, axis, -max(_dot(out, axis), 0.0))
        if not rods.ball[i] and _dot(normal, normal) < (0.98 * rods.radius[i]) ** 2:
            normal = (-axis[0], -axis[1], -axis[2])
        normal, material = _unit(normal), int(rods.material[i])
        facets = scene.materials[material].facets
        if facets:
            cell = math.floor(13 * x + 5 * y) * 7.1 + math.floor(13 * y - 5 * z) * 3.7 + math.floor(13 * z) * 5.3
            normal = _unit(_step(normal, (math.sin(cell), math.sin(2.3 * cell), math.sin(3.9 * cell)), facets))
        return distance, material, normal, 1.0
    if distance == to_wall:
        gain, round_bore, down_bore, _ = _texel(scene.wall, math.atan2(y, x) / math.pi, 2 * scene.top / z - 1)
        return distance, WALL, _unit((-x - y * round_bore, -y + x * round_bore, down_bore)), gain
    texture, reach = (scene.face, FACE_REACH) if distance == to_face else (scene.floor, scene.mouth)
    gain, slope_x, slope_y, material = _texel(texture, x / reach, y / reach)
    return distance, material, _unit((slope_x, slope_y, -math.copysign(1.0, way[2]))), gain


@inner_kernel
def _unmasked(cosine: float, roughness: float) -> float:
    return 2 * cosine / (cosine + math.sqrt(roughness**2 + (1 - roughness**2) * cosine**2))


@inner_kernel
def _lit(
    scene: Scene, at: Vector, normal: Vector, back: Vector, lamp: complex, roughness: float, matte: float
) -> float:
    """The light of one lamp that leaves a point towards `back`, if nothing shades it. The ring gets about 1."""
    towards = (lamp.real - at[0], lamp.imag - at[1], -at[2])
    light = _unit(towards)
    incoming, outgoing = _dot(normal, light), max(_dot(normal, back), 0.02)
    if incoming <= 0:
        return 0.0
    halfway = _dot(normal, _unit(_step(light, back, 1.0)))
    facing = roughness**2 / (halfway**2 * (roughness**2 - 1) + 1) ** 2
    gloss = facing * _unmasked(incoming, roughness) * _unmasked(outgoing, roughness) / (4 * outgoing)
    falling = abs(light[2]) ** scene.beam * scene.top**2 / _dot(towards, towards)
    return float((matte * incoming + (1 - matte) * gloss) * falling)


@inner_kernel
def _is_shaded(scene: Scene, at: Vector, lamp: complex, distances: Array) -> bool:
    way = _unit((lamp.real - at[0], lamp.imag - at[1], -at[2]))
    return _to_face(scene, at, way) < FAR or _nearest_rod(scene.rods, at, way, distances) < FAR


@inner_kernel
def _bounce(normal: Vector, back: Vector, roughness: float, matte: float) -> tuple[Vector, float, float]:
    """A way onwards, the share of the light that takes it, and how far grazing has whitened the metal (Schlick)."""
    angle, height = math.tau * np.random.random(), np.random.random()
    helper = _unit((normal[2], 0.0, -normal[0])) if abs(normal[1]) < 0.9 else _unit((0.0, normal[2], -normal[1]))
    other = (
        normal[1] * helper[2] - normal[2] * helper[1],
        normal[2] * helper[0] - normal[0] * helper[2],
        normal[0] * helper[1] - normal[1] * helper[0],
    )
    sideways = _step(_step((0.0, 0.0, 0.0), helper, math.cos(angle)), other, math.sin(angle))
    if np.random.random() < matte:
        return (
            _unit(_step(_step((0.0, 0.0, 0.0), normal, math.sqrt(height)), sideways, math.sqrt(1 - height))),
            1.0,
            0.0,
        )
    stretched = _unit(_step(back, normal, _dot(back, normal) * (1 / roughness - 1)))
    up = (1 - height) * (1 + _dot(stretched, normal)) - _dot(stretched, normal)
    cap = _step(_step(stretched, normal, up), sideways, math.sqrt(max(1 - up * up, 0.0)))
    facet = _unit(_step(cap, normal, _dot(cap, normal) * (1 / roughness - 1)))
    way = _step((-back[0], -back[1], -back[2]), facet, 2 * _dot(back, facet))
    return way, _unmasked(max(_dot(way, normal), 0.0), roughness), (1 - min(abs(_dot(back, facet)), 1.0)) ** 5


@kernel
def trace_paths(scene: Scene, plane: Array, pixel: float, samples: int, seed: int) -> tuple[Array, Array, Array, Array]:
    """For each point of the ring's plane: the light that comes straight, and that has bounced, as RGB; the share of
    its pixel that each of WALL to FIRST_ROD fills; and the ring's distance over that of what it shows."""
    np.random.seed(seed)
    rows, columns = plane.shape
    direct, bounced = np.zeros((rows, columns, 3), np.float32), np.zeros((rows, columns, 3), np.float32)
    shares, nearness = np.zeros((rows, columns, FIRST_ROD + 1), np.float32), np.zeros((rows, columns), np.float32)
    distances, carried, lamps = np.empty(len(scene.rods.length), np.float32), np.ones(3), len(scene.lamps)
    for row, column in np.ndindex(rows, columns):
        first_lamp = np.random.random()
        for sample in range(samples):
            within = complex((sample + 0.5) / samples - 0.5, (0.618 * sample + 0.2) % 1 - 0.5)
            aim = complex(plane[row, column]) + pixel * within - scene.lens
            at, way = (scene.lens.real, scene.lens.imag, 0.0), _unit((aim.real, aim.imag, scene.top))
            carried[:], least_roughness = 1 / samples, 0.0
            for bounce in range(scene.bounces):
                distance, row_of, normal, gain = _hit(scene, at, way, distances)
                if row_of == NOTHING:
                    break
                at, back, material = _step(at, way, distance), (-way[0], -way[1], -way[2]), scene.materials[row_of]
                normal = _unit(_step(normal, back, max(0.03 - _dot(normal, back), 0.0)))  # a bump may face away
                roughness, matte = max(material.roughness, least_roughness), material.matte
                turn = (first_lamp + sample / samples + 0.37 * bounce) % 1
                lamp = scene.lamps[int(turn * lamps)]
                light = _lit(scene, at, normal, back, lamp, roughness, matte)
                if not bounce:  # a second lamp shares the first one's shadow, and halves the noise of a highlight
                    near = scene.lamps[int((turn + 0.5 / samples) % 1 * lamps)]
                    light = (light + _lit(scene, at, normal, back, near, roughness, matte)) / 2
                if light and _is_shaded(scene, at, lamp, distances):
                    light = 0.0
                if bounce:
                    light = min(light, BRIGHTEST_PATH)
                else:
                    light += scene.ambient * (0.4 + 0.6 * _dot(normal, back)) * (scene.top / at[2]) ** 2
                    shares[row, column, min(row_of, FIRST_ROD)] += 1 / samples
                    nearness[row, column] += scene.top / at[2] / samples
                for band in range(3):
                    (bounced if bounce else direct)[row, column, band] += (
                        carried[band] * material.colour[band] * gain * light
                    )
                if row_of == SURROUND or bounce + 1 == scene.bounces:
                    break
                way, kept, white = _bounce(normal, back, roughness, matte)
                for band in range(3):
                    carried[band] *= kept * min(gain, 1.0) * (white + (1 - white) * material.colour[band])
                if max(carried[0], carried[2]) * samples < 0.03:
                    break
                least_roughness = max(roughness, 0.12)
    return direct, bounced, shares, nearness
