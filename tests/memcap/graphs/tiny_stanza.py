"""Real stanza models, trained in seconds on three model-written sentences."""

import tempfile
from pathlib import Path

from stylecap.memcap.graphs.trees import Token, Tree, write_trees

XPOS = {"DET": "DT", "ADJ": "JJ", "NOUN": "NN", "VERB": "VBZ", "ADP": "IN"}


def _tree(text: str) -> Tree:
    rows = (word.split("/") for word in text.split())
    return Tree(tuple(Token(f, lem, u, int(h), d, XPOS[u]) for f, lem, u, h, d in rows))


TREEBANK = {
    "1": _tree(
        "a/a/DET/3/det brown/brown/ADJ/3/amod dog/dog/NOUN/4/nsubj runs/run/VERB/0/root "
        "on/on/ADP/7/case the/the/DET/7/det grass/grass/NOUN/4/obl"
    ),
    "2": _tree(
        "a/a/DET/2/det girl/girl/NOUN/3/nsubj holds/hold/VERB/0/root a/a/DET/6/det "
        "red/red/ADJ/6/amod ball/ball/NOUN/3/obj"
    ),
    "3": _tree(
        "a/a/DET/3/det blue/blue/ADJ/3/amod circle/circle/NOUN/0/root above/above/ADP/7/case "
        "a/a/DET/7/det green/green/ADJ/7/amod square/square/NOUN/3/nmod"
    ),
}


def train_tiny_stanza(folder: Path) -> Path:
    """Trains a tagger, a lemmatizer and a parser, and returns a folder for `parse.model`."""
    from stanza.models import lemmatizer, parser, tagger

    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "train.conllu")
        write_trees(data, TREEBANK)
        common = ["--train_file", str(data), "--eval_file", str(data), "--shorthand", "en_tiny"]
        common += ["--output_file", str(Path(scratch, "out.conllu")), "--save_dir", str(folder)]
        network = (
            "--lang en --no_pretrain --no_char --optim adam --lr 0.02 --max_steps 100 "
            "--eval_interval 50 --hidden_dim 32 --deep_biaff_hidden_dim 32 --num_layers 1 "
            "--word_cutoff 0 --dropout 0 --word_dropout 0 --augment_nopunct 0"
        )
        common_network = [*common, *network.split()]
        tagger.main([*common_network, "--save_name", "pos.pt"])
        lemmatizer.main([*common, "--dict_only", "--save_name", "lemma.pt"])
        parser.main([*common_network, "--no_checkpoint", "--save_name", "depparse.pt"])
    return folder
