"""From a data set as it lies on disk to the manifest (store/manifest.py), which later stages read.

The `prepare` stage uses these files, in this order:

1. prepare.py       lists the files under `data.root`, and picks each source's reader.
2. entries.py       defines what a reader is given (a `Listing`) and what it yields (`Entry` rows).
3. published/       has a reader for each published data set. Its `__init__.py` is their table, and
                    says how to add one; personality_captions.py is the shortest example.
   own/             has the reader of a user's own tables and folders.
4. assemble.py      joins the entries of all sources into one `Dataset`. For that it calls
5. photo_check.py   which decodes each photo and finds its copies, and
6. splits.py        which puts each photo in train, val or test.

The readers share text_files.py (encodings and JSON), voices.py (the sentences of a chat, a book or
subtitles) and prose.py (wrapped lines). Before `prepare`, demo/ draws the demo's data and
downloads/ fetches published data. After it, curation.py selects and adds training captions.
"""
