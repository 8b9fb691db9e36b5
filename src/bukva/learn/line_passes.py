"""The arithmetic of a line network: a ribbon of lines forwards through its layers, and the errors backwards.

What a layer sees is a *plane*: the lines end to end, column after column, with zeros around each. A window thus
never reaches another line, and a line's scores do not depend on its neighbours.
"""

from typing import Any

import numpy as np

from bukva.arrays import Floats, Ints
from bukva.runtime.compiled import inner, kernel
from bukva.runtime.products import PANEL, group_of, multiply, shorten

# A record for each layer and the plane that it sees, and one more for the plane of scores.
PLAN = np.dtype(
    [
        (name, np.int64)
        for name in (
            *("columns_a_step", "height", "depth"),  # of the plane
            *("gap", "margin"),  # its columns of zeros around a line, and its rows of them around a column
            *("columns", "rows", "across", "down", "dilation", "above"),  # of the window
            "added",  # whether the layer is added onto its plane
            *("weights", "neurons"),  # how many the layers before it have
        )
    ]
)
_TERMS = 128  # summed at a time into a slope, so that they stay in the cache


@inner
def _pitch(plane: Any) -> Any:
    return (plane.height + plane.margin) * plane.depth


@inner
def _start(plane: Any, starts: Ints, line: int) -> Any:
    """The offset of a line's first number. `starts` are the lines' first steps, and then the count of steps."""
    return (starts[line] * plane.columns_a_step + (line + 1) * plane.gap) * _pitch(
        plane
    ) + plane.margin * plane.depth


@kernel
def plane_sizes(plan: np.ndarray, starts: Ints) -> Ints:
    sizes = np.empty(len(plan), np.int64)
    for k in range(len(plan)):
        size = _start(plan[k], starts, len(starts) - 1) + 2 * plan[k].across * _pitch(plan[k])
        sizes[k] = size + -size % PANEL
    return sizes


@inner
def _places(below: Any, above: Any, starts: Ints, every: int) -> tuple[Ints, Ints, Ints]:
    """For each place of a layer, in `every` column: its offset in both planes, and its line."""
    found, count = np.empty((3, starts[-1] * above.columns_a_step * above.height), np.int64), 0
    for line in range(len(starts) - 1):
        seen, given = _start(below, starts, line), _start(above, starts, line)
        for x in range(0, (starts[line + 1] - starts[line]) * above.columns_a_step, every):
            for y in range(above.height):
                found[0, count] = seen + x * below.across * _pitch(below) + y * below.down * below.depth
                found[1, count], found[2, count] = given + x * _pitch(above) + y * above.depth, line
                count += 1
    return found[0, :count], found[1, :count], found[2, :count]


@inner
def _window(plane: Any, every: int) -> Ints:
    """The offsets from a place of `every` input in its window."""
    run = plane.rows * plane.depth // every
    offsets = np.empty(plane.columns * run, np.int64)
    for column in range(plane.columns):
        top = (column - (plane.columns - 1) // 2) * plane.dilation * _pitch(plane) - plane.above * plane.depth
        for i in range(run):
            offsets[column * run + i] = top + i * every
    return offsets


@inner
def _steps(count: int, size: int) -> Ints:
    offsets = np.empty(count, np.int64)
    for i in range(count):
        offsets[i] = i * size
    return offsets


@inner
def _factor(weights: np.ndarray, terms: int, panels: int) -> tuple[np.ndarray, Ints, Ints]:
    size = PANEL * group_of(weights)
    return weights, _steps(terms, size), _steps(panels, terms * size)


@inner
def _clear(values: Floats) -> None:
    for i in range(len(values)):
        values[i] = 0


@inner
def _rectify(values: Floats) -> None:
    for i in range(len(values)):
        values[i] = 0 if values[i] <= 0 else values[i]


@inner
def _largest(values: Floats) -> float:
    """Of float32 that are not negative: their bits sort as they do, and integers are compared many at once."""
    bits, top = values.view(np.int32), np.int32(1)
    for i in range(len(bits)):
        top = max(top, bits[i])
    return max(float(np.int32(top).view(np.float32)), 1e-6)


@inner
def _layer(
    below: Any,
    above: Any,
    starts: Ints,
    seen: np.ndarray,
    gains: Floats,
    weights: np.ndarray,
    ends: Floats,
    net: Floats,
) -> None:
    windows, places, lines = _places(below, above, starts, 1)
    inputs, panels = _window(below, group_of(seen)), above.depth // PANEL
    by_place = np.empty(len(lines), net.dtype)
    for i in range(len(lines)):
        by_place[i] = gains[lines[i]]
    finish = by_place, ends[0, below.neurons :], ends[1, below.neurons :]
    factor = _factor(weights[below.weights :], len(inputs), panels)
    multiply((seen, windows, inputs), factor, (net, places, _steps(panels, PANEL)), finish)


@kernel
def forwards(
    plan: np.ndarray,
    pictures: Floats,
    widths: Ints,
    starts: Ints,
    first: Floats,
    weights: np.ndarray,
    ends: Floats,
    real: Floats,
    short: np.ndarray,
    keep: bool,
) -> Floats:
    """The net inputs of the last layer, (steps, neurons), for `pictures` that stand side by side.

    The `first` layer sees ink as it is, and the rest see it rounded into `short`, where each plane stays if it is
    to `keep`. `ends` are the scale and the bias of each neuron. `real` is room for two planes.
    """
    sizes, left, kept = plane_sizes(plan, starts), 0, 0
    ink, gains = real[0, : sizes[0]], np.ones(len(widths), real.dtype)
    _clear(ink)
    for line in range(len(widths)):
        start, pitch = _start(plan[0], starts, line), _pitch(plan[0])
        for y in range(len(pictures)):
            for x in range(widths[line]):
                ink[np.uintp(start + x * pitch + y)] = pictures[y, np.uintp(left + x)]
        left += widths[line]
    net = real[1, : sizes[1]]
    _clear(net)
    _layer(plan[0], plan[1], starts, ink, gains, first, ends, net)
    for k in range(1, len(plan) - 1):
        seen = short[kept : kept + sizes[k]]
        kept += sizes[k] * keep
        _rectify(net)
        if group_of(short) < 4:
            shorten(net, 1.0, seen)
        for line in range(
            len(widths) * (group_of(short) == 4)
        ):  # bytes are scaled to each line's own outputs
            start = _start(plan[k], starts, line) if line else 0
            stop = _start(plan[k], starts, line + 1) if line + 1 < len(widths) else len(net)
            gains[line] = _largest(net[start:stop]) / 255
            shorten(net[start:stop], 1 / gains[line], seen[start:stop])
        if not plan[k].added:
            net = real[1, : sizes[k + 1]]
            _clear(net)
        _layer(plan[k], plan[k + 1], starts, seen, gains, weights, ends, net)
    scores, places = (
        np.empty((starts[-1], plan[-1].depth), real.dtype),
        _places(plan[-2], plan[-1], starts, 1)[1],
    )
    for step in range(len(scores)):
        for i in range(scores.shape[1]):
            scores[step, i] = net[np.uintp(places[step] + i)]
    return scores


@inner
def _beside_next(values: np.ndarray, shift: int, room: np.ndarray) -> np.ndarray:
    """`values` grouped each with that `shift` further on, as they must be to be summed over places."""
    if group_of(values) == 1:
        return values
    later = values[shift:]
    for i in range(len(later)):
        room[2 * i], room[2 * i + 1] = values[i], later[i]
    return room


@inner
def _add_slopes(
    below: Any,
    above: Any,
    starts: Ints,
    seen: np.ndarray,
    delta: np.ndarray,
    room: np.ndarray,
    slopes: Floats,
) -> None:
    group = group_of(seen)
    seen = _beside_next(seen, below.across * _pitch(below), room[0])
    delta = _beside_next(delta, _pitch(above), room[1])
    windows, places, _ = _places(below, above, starts, group)
    inputs, panels = _window(below, 1), _steps(above.depth // PANEL, PANEL)
    result = slopes[below.weights :], _steps(len(inputs), above.depth), panels
    windows, places, inputs, panels = windows * group, places * group, inputs * group, panels * group
    count = -(-len(places) // -(-len(places) // _TERMS))
    for i in range(0, len(places), count):
        multiply((seen, inputs, windows[i : i + count]), (delta, places[i : i + count], panels), result, None)


@kernel
def backwards(
    plan: np.ndarray,
    errors: Floats,
    starts: Ints,
    transposed: np.ndarray,
    real: Floats,
    short: np.ndarray,
    room: np.ndarray,
    slopes: Floats,
    bias_slopes: Floats,
) -> None:
    """Add to the slopes those that follow from `errors`, the loss's derivatives by what `forwards` returned.

    `real` and `short` are as it left them, and `room` holds three planes twice over.
    """
    sizes, group = plane_sizes(plan, starts), group_of(short)
    delta, kept, places = real[1, : sizes[-1]], sizes[1:-1].sum(), _places(plan[-2], plan[-1], starts, 1)[1]
    _clear(delta)
    for step in range(len(errors)):
        for i in range(errors.shape[1]):
            delta[np.uintp(places[step] + i)] = errors[step, i]
    for k in range(len(plan) - 2, -1, -1):
        below, above = plan[k], plan[k + 1]
        windows, places, _ = _places(below, above, starts, 1)
        sums = bias_slopes[below.neurons : below.neurons + above.depth]
        for place in places:
            for i in range(len(sums)):
                sums[i] += delta[np.uintp(place + i)]
        if k == 0:
            _add_slopes(below, above, starts, real[0], delta, real, slopes)
            return
        kept -= sizes[k]
        seen, rounded = short[kept : kept + sizes[k]], room[2, : len(delta)]
        shorten(delta, 1.0, rounded)
        _add_slopes(below, above, starts, seen, rounded, room, slopes)
        if not below.added:
            delta = real[1, : sizes[k]]
            _clear(delta)
        neurons, panels = _steps(above.depth // group, group), _window(below, PANEL)
        factor = _factor(transposed[below.weights :], len(neurons), len(panels))
        multiply((rounded, places, neurons), factor, (delta, windows, panels), None)
        for i in range(len(delta)):  # the slope of ReLU, which also clears what fell between the lines
            delta[i] = 0 if seen[i] == 0 else delta[i]
