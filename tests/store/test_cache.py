import numpy as np
import pytest
from platformdirs import user_cache_path

from stylecap.store.cache import (
    cache_root,
    code_digest,
    file_digest,
    key_of,
    read_cached,
    write_cached,
)

ARRAYS = {"tags": np.array(["cat", "teddy bear"]), "scores": np.float16([[0.9], [0.5]])}


def plain(arrays):
    return {name: (array.dtype, array.tolist()) for name, array in arrays.items()}


def test_the_cache_is_where_the_variable_says_or_else_the_users(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("STYLECAP_CACHE", "~/elsewhere")
    assert cache_root() == tmp_path / "elsewhere"
    monkeypatch.setenv("STYLECAP_CACHE", "")
    assert cache_root() == user_cache_path("stylecap")


def test_keys_depend_on_values_and_not_on_the_order_of_a_mapping():
    assert key_of({"a": 1, "b": 2}) == key_of({"b": 2, "a": 1})
    parts = [("ab", "c"), ("a", "bc"), ("c", "ab"), (1,), ("1",), (True,), (None,), ()]
    assert len({key_of(*some) for some in parts}) == len(parts)


def test_a_files_digest_is_its_sha256(tmp_path):
    (tmp_path / "file").write_bytes(b"abc")
    assert file_digest(tmp_path / "file").startswith("ba7816bf8f01cfea414140de5dae2223")


def test_a_codes_digest_follows_what_it_does_and_not_how_it_reads(tmp_path):
    def digest(code):
        (tmp_path / "code.py").write_text(code)
        return code_digest(tmp_path / "code.py")

    first = digest('"""One."""\ndef f():\n    return "a" * 2\n')
    assert first == digest("'''Two.'''\n\n\ndef f():  # why\n    return ('a'*2)\n")
    assert first != digest('"""One."""\ndef f():\n    return "b" * 2\n')
    assert first != digest('"""One."""\ndef f():\n    return "a" * 3\n')


def test_an_entry_comes_back_and_opens_in_numpy(tmp_path):
    arrays = ARRAYS | {"none": np.array([], str)}
    write_cached(tmp_path / "entry.npz", arrays)
    assert plain(read_cached(tmp_path / "entry.npz")) == plain(arrays)
    with np.load(tmp_path / "entry.npz") as opened:
        assert plain(opened) == plain(arrays)


def test_an_absent_entry_is_no_cause_for_a_warning(tmp_path, caplog):
    assert read_cached(tmp_path / "entry.npz") is None
    assert not caplog.records


def test_pickles_are_neither_written_nor_read(tmp_path):
    objects = np.array([{}], object)
    with pytest.raises(ValueError, match="allow_pickle"):
        write_cached(tmp_path / "entry.npz", {"objects": objects})
    np.savez(tmp_path / "entry.npz", objects=objects)
    assert read_cached(tmp_path / "entry.npz") is None


def test_a_truncated_entry_is_noticed_wherever_it_ends(tmp_path):
    path = tmp_path / "entry.npz"
    write_cached(path, ARRAYS)
    whole = path.read_bytes()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        assert read_cached(path) is None


@pytest.fixture(scope="module")
def read_after_damage(tmp_path_factory):
    """What an entry reads as with a bit flipped in each of its bytes in turn, if it still reads."""
    path, found = tmp_path_factory.mktemp("cache") / "entry.npz", []
    write_cached(path, ARRAYS)
    whole = path.read_bytes()
    for at, byte in enumerate(whole):
        path.write_bytes(whole[:at] + bytes([byte ^ 1 << at % 8]) + whole[at + 1 :])
        found.append(read_cached(path))
    return [plain(arrays) for arrays in found if arrays is not None]


def test_no_flipped_bit_changes_an_array(read_after_damage):
    for arrays in read_after_damage:
        assert arrays == {name: plain(ARRAYS)[name] for name in arrays}


def test_no_flipped_bit_loses_an_array(read_after_damage):
    assert {tuple(arrays) for arrays in read_after_damage} == {("tags", "scores")}
