"""SACO: Style-Aware Contrastive Learning for Multi-Style Image Captioning (Zhou and Long, 2023).

SACO learns from triplets of a photo, a style and a caption. Read its files in this order:

    encoder.py      Eq. 2-4        the style-aware visual encoder
    model.py        Eq. 6, 7, 9    the network: encoder, decoder and triplet vector
    outputs.py                     `Pass`, the result of a forward pass, which every loss reads
    losses.py       Eq. 5, 10, 15  the two contrastive losses, and the sum of all losses
    retrieval.py    Eq. 11-14      how alike two triplets are, and the search for the most alike
    mining.py       section 3.5    each anchor's positive and negative examples
    batches.py                     an epoch's batches, with their mined examples
    train.py        section 3.6    the first phase of training

These support them:

    index.py        the `index` stage, which chooses and indexes the training triplets
    storage.py      a model's folder on disk
    mining_log.py   the statistics and examples of what was mined
    probes.py       held-out measures of what the contrastive losses taught
    own_losses.py   the place for a loss of your own

The other equations are shared with other methods: Eq. 1 is in vision/backbone.py, the decoders of
Eq. 6 and 7 are in lm/, Eq. 8 is `caption_loss` in lm/decoder.py, and Eq. 16 is `advantage` in
train/self_critical.py. A file that departs from the paper says how at its top.
"""
