import pytest
from hypothesis import given

from stylecap.errors import InputError
from stylecap.memcap.graphs.trees import Tree, read_trees, write_trees
from tests.memcap.graphs.notation import arcs, is_one_tree, random_trees, tree_of

DOG = tree_of(
    "a/DET/3/det happy/ADJ/3/amod dog/NOUN/4/nsubj runs=run/VERB:VBZ/0/root "
    "with/ADP/6/case joy/NOUN/4/obl outside/ADV/4/advmod"
)
ROW = "{}\tdog\tdog\tNOUN\t_\t_\t{}\troot\t_\t_\n"


def test_files_are_conllu(tmp_path):
    write_trees(tmp_path / "t", {"a.jpg#0": tree_of("dogs=dog/NOUN:NNS/0/root")})
    assert (tmp_path / "t").read_text() == (
        "# sent_id = a.jpg#0\n# text = dogs\n1\tdogs\tdog\tNOUN\tNNS\t_\t0\troot\t_\t_\n\n"
    )


def test_awkward_ids_and_empty_trees_come_back(tmp_path):
    trees = {" my photo.jpg#1 ": DOG, "100%20=\n": Tree(()), "é\u2028": DOG}
    write_trees(tmp_path / "t", trees)
    assert read_trees(tmp_path / "t") == trees


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# sent_id = a\n1\tdog\n", "line 2: expected CoNLL-U's 10 columns"),
        (ROW.format(1, 0), "line 1: the sentence has no `sent_id`"),
        ("# sent_id = a\n" + ROW.format(1, 5), "do not form one tree"),
        ("# sent_id = a\n" + ROW.format(1, 0) + ROW.format(2, 2), "do not form one tree"),
        (("# sent_id = a\n" + ROW.format(1, 0) + "\n") * 2, "line 4: a second sentence `a`"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, text, message):
    (tmp_path / "t").write_text(text)
    with pytest.raises(InputError, match=message):
        read_trees(tmp_path / "t")


def test_an_unwanted_word_takes_its_subtree():
    kept = DOG.keep([word not in ("happy", "joy") for word in DOG.words])
    assert arcs(kept) == ["a/det/dog", "dog/nsubj/runs", "runs/root/", "outside/advmod/runs"]
    assert DOG.keep([word != "runs" for word in DOG.words]) == Tree(())


@given(random_trees("a/X b/X c/X", "dep"))
def test_pruning_leaves_a_tree(tree):
    kept = tree.keep([token.form != "a" or token.head == 0 for token in tree.tokens])
    assert is_one_tree(kept)
    assert set(arcs(kept)) <= set(arcs(tree))
