import faiss
import pytest

from stylecap.errors import InputError
from stylecap.saco.index import build_object_index, load_object_index, training_triplets
from tests import toy


def test_the_index_file_holds_training_triplets_only(toy_data, tmp_path):
    out, rows = tmp_path / "objects.faiss", tmp_path / "rows.json"
    build_object_index(toy_data.captions, toy_data.objects, toy.params().index, out, rows)
    assert faiss.read_index(str(out)).ntotal == 24 * 4
    triplets = training_triplets(toy_data.captions)
    index = load_object_index(out, rows, triplets)
    assert index.vectors[:, : index.classes].sum(axis=1).tolist() == [0] * 4 + [2] * 92
    with pytest.raises(InputError, match="other captions"):
        load_object_index(out, rows, triplets[1:])
