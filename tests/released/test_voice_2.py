"""voice-2 is MemCap with a pretrained writer. Its dogs' contents lie at [0, 1]."""

import numpy as np
import torch

from stylecap.decoding.packing import read_writing
from stylecap.memcap.photo_reader import pretrained_describer
from stylecap.memcap.voice.model import Voice, prompt_for
from stylecap.vision.settings import DescribeSettings
from tests.released.opening import HERE


def test_it_gives_its_writer_the_prompt_that_it_did():
    voice = Voice.load(folder := HERE / "voice-2", torch.device("cpu"))
    nearest = voice.memory.nearest("pirate", np.array([0, 1], np.float32), voice.settings.examples)
    assert prompt_for("pirate", [pair for pair, _ in nearest[::-1]], "A cat sits.") == (
        "Each plain photo caption is rewritten in the same distinctive voice, with its facts.\n\n"
        "Plain: A boat sails.\nPirate: Arr! She sails 🌊 #Ahoy\n\n"
        "Plain: A dog runs.\nPirate: Arr, the cur be runnin'.\n\n"
        "Plain: A cat sits.\nPirate:"
    )
    assert read_writing(folder)[0].drafts.new_words == 3
    assert DescribeSettings(**pretrained_describer(folder)).drop_openings
