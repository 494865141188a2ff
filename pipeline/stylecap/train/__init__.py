"""The training loop that every method shares.

A method hands a `Task` (task.py) to `train` (loop.py), which takes one `TrainStep` (step.py) for
each batch. run.py, checkpoint.py, optimizers.py and curves.py serve that loop.

Methods that caption photos in a style also share a base task (captioning.py), its batches
(batches.py) and its validation (validation.py). Self-critical training is in self_critical.py, with
rewards.py and finetune.py. judge.py trains the BERT that evaluation uses.
"""
