"""Tiny random models of each family that SACO takes, saved as transformers saves real ones."""

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import (
    GPT2Config,
    GPT2LMHeadModel,
    Idefics3Config,
    Idefics3ForConditionalGeneration,
    Idefics3ImageProcessor,
    Idefics3Processor,
    LlamaConfig,
    LlamaForCausalLM,
    PreTrainedTokenizerFast,
)

from tests import toy

KINDS = ("gpt2", "llama", "vlm")
WIDTH = 16  # as the toy grids have
SPECIAL = ["<s>", "</s>", "<fake_token_around_image>", "<image>", "<global-img>"]
SPECIAL += ["<end_of_utterance>"]
TEXT = [
    f" a the {thing} is on stands near {place}{ending}"
    for thing in toy.THINGS
    for place in toy.PLACES
    for ending in toy.ENDINGS.values()
]
CHAT = "<s>User:<image> Assistant:"


def tokenizer():
    pieces = Tokenizer(models.BPE())
    pieces.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    pieces.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    options = {"special_tokens": SPECIAL, "initial_alphabet": alphabet, "show_progress": False}
    pieces.train_from_iterator(TEXT, trainers.BpeTrainer(vocab_size=400, **options))
    return PreTrainedTokenizerFast(
        tokenizer_object=pieces, bos_token="<s>", eos_token="</s>", pad_token="</s>"
    )


def save(kind, folder):
    """Returns the model's name, which is its folder."""
    torch.manual_seed(0)
    words = tokenizer()
    tokens = {"vocab_size": len(words) + 3, "bos_token_id": 0, "eos_token_id": 1}
    small = {"hidden_size": WIDTH, "intermediate_size": 32, "num_attention_heads": 2}
    text = small | tokens | {"num_hidden_layers": 2, "num_key_value_heads": 1}
    text |= {"initializer_range": 0.3}
    if kind == "gpt2":
        shape = {"n_embd": 24, "n_layer": 1, "n_head": 3, "initializer_range": 0.3}
        network = GPT2LMHeadModel(GPT2Config(**shape, **tokens))
    elif kind == "llama":
        network = LlamaForCausalLM(LlamaConfig(**text, tie_word_embeddings=True))
    else:
        vision = small | {"num_hidden_layers": 1, "image_size": 32, "patch_size": 4}
        config = Idefics3Config(
            text_config=text | {"pad_token_id": 1},
            vision_config=vision | {"initializer_range": 0.3},
            image_token_id=SPECIAL.index("<image>"),
            pad_token_id=1,
        )
        network, side = Idefics3ForConditionalGeneration(config), {"longest_edge": 32}
        pixels = Idefics3ImageProcessor(size=side, max_image_size=side, do_image_splitting=False)
        words = Idefics3Processor(pixels, words, image_seq_len=16, chat_template=CHAT)
    network.save_pretrained(folder)
    words.save_pretrained(folder)
    return str(folder)
