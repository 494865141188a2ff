from collections import Counter

import numpy as np
import pytest

from stylecap.store.manifest import Request
from stylecap.train.batches import mixed_batches


@pytest.mark.parametrize(("share", "factual"), [(None, 50), (0.5, 20), (0.0, 0), (0.8, 50)])
def test_an_epoch_holds_each_stylized_caption_once_and_the_factual_share(share, factual):
    examples = [Request(str(n), style) for n in range(10) for style in ["factual"] * 5 + ["a", "b"]]
    rows = np.concatenate(
        [b.rows for b in mixed_batches(examples, share, 8, np.random.default_rng(0))]
    )
    assert sorted(row for row in rows if row % 7 >= 5) == [r for r in range(70) if r % 7 >= 5]
    assert Counter(examples[row].style for row in rows)["factual"] == factual
