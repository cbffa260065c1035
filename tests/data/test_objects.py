import numpy as np
import pytest
from scipy import stats

from simbias import data, mapping


def test_sprites_have_the_authors_sizes_and_colours():
    images = data.sprites(mapping.Space().objects)
    lit = images.any(axis=-1)
    assert [(m.any(0).sum(), m.any(1).sum()) for m in lit] == [(20, 19), (26, 15)] * 2
    assert (images[[0, 2], 16, 16] * 255).round().tolist() == [[31, 119, 180], [214, 39, 40]]


def test_one_hot_inner_products_count_shared_factors():
    objects = mapping.Space(3, 3).objects
    x = data.one_hot(objects, 4)
    assert np.array_equal(x @ x.T, (objects[:, None] == objects).sum(-1))


@pytest.mark.parametrize("objects", [[[0, 4]], [[-1, 0]], [0, 1], [[0.5, 0]], [[0, 0, 0]]])
def test_sprites_refuse_what_they_cannot_draw(objects):
    with pytest.raises(ValueError, match="objects must|two factors"):
        data.sprites(objects)


def test_table1_is_transcribed_consistently():
    """Each p-value follows from its correlation, for 256 points."""
    table, null = data.table1(), stats.beta(127, 127, loc=-1, scale=2)
    for measure in ("coding_length", "topsim"):
        implied = 2 * null.sf(table[measure].abs())
        assert np.allclose(np.log10(implied), np.log10(table[f"{measure}_p"]), atol=0.1)
