"""What the filter of offensive words catches among FlickrStyle's captions.

    python -m benchmarks.offensive DATA

It prints the share of the references that is refused, and each of those with its word.
"""

import argparse
from pathlib import Path

from stylecap.data.prepare import read_dataset
from stylecap.decode.constraints import Constraints
from stylecap.store.manifest import FACTUAL
from stylecap.store.params import load_params


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    place = {"sources": ["flickrstyle"], "root": str(parser.parse_args().data)}
    settings = load_params().data.model_copy(update=place)
    captions = read_dataset(settings, open_photos=False).captions
    references = [caption.text for caption in captions if caption.style != FACTUAL]
    found = map(Constraints(allow_offensive=False).blocked_in, references)
    hits = sorted((word, text) for word, text in zip(found, references, strict=True) if word)
    for word, text in hits:
        print(word, text, sep="\t")
    print(f"{len(hits)} of {len(references):,} ({100 * len(hits) / len(references):.2f}%)")


if __name__ == "__main__":
    main()
