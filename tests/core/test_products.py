import numpy as np
import pytest

from bukva.runtime.products import HAS_BYTES, LARGEST_BYTE, PANEL, into_panels, multiply


@pytest.mark.skipif(not HAS_BYTES, reason="this processor does not multiply bytes")
@pytest.mark.parametrize("rows", [1, 6, 7, 100])
def test_bytes_multiply_exactly_even_at_their_largest(rows):
    rng, terms, columns = np.random.default_rng(rows), 24, 2 * PANEL
    left = rng.choice([0, 3, 255, 255], (rows, terms)).astype(np.uint8)
    right = rng.choice([-LARGEST_BYTE, 5, LARGEST_BYTE], (terms, columns)).astype(np.float32)
    panels, ones = np.empty((2, terms // 4, PANEL, 4), np.int8), np.ones(max(rows, columns), np.float32)
    into_panels(right, ones, panels)
    result, groups, starts = (
        np.zeros((rows, columns), np.float32),
        np.arange(0, terms, 4),
        np.array([0, PANEL]),
    )
    multiply(
        (left.ravel(), np.arange(rows) * terms, groups),
        (panels.ravel(), groups * PANEL, starts * terms),
        (result.ravel(), np.arange(rows) * columns, starts),
        (ones, ones, 0 * ones),
    )
    np.testing.assert_array_equal(result, left @ right)
