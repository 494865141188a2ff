"""llama.cpp as a baseline: a Llama-like model as a Q8_0 file, and a server for it on loopback."""

import atexit
import json
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import requests
import torch

from stylecap.errors import UnavailableError
from stylecap.hub import load_tokenizer
from stylecap.lm.pretrained import Base
from stylecap.store.cache import cache_root, key_of

SERVER, LOOPBACK = "llama-server", "127.0.0.1"


def llama_cpp() -> None:
    if not shutil.which(SERVER):
        raise UnavailableError(
            f"`writer` needs llama.cpp's `{SERVER}` on PATH. Build it for this machine with `cmake "
            "-B build && cmake --build build -t llama-server`. `micromamba create -p DIR -c "
            "conda-forge llama.cpp` also gives one, but it uses no AVX and is much slower."
        )
    if not find_spec("gguf"):
        raise UnavailableError("`writer` needs the `gguf` package: run `make install`")


class Server:
    """It has as many threads as torch, and it ends with this process."""

    def __init__(self, model: Path, sequences: int, context: int) -> None:
        with socket.create_server((LOOPBACK, 0)) as free:
            port = free.getsockname()[1]
        options = {
            "--model": model,
            "--host": LOOPBACK,
            "--port": port,
            "--threads": torch.get_num_threads(),
            "--parallel": sequences,
            "--ctx-size": sequences * context,
        }
        command = [SERVER, *(str(part) for option in options.items() for part in option)]
        command.append("--kv-unified")  # which is faster when sequences end at different times
        log = model.with_suffix(".log")
        with log.open("w") as file:
            process = subprocess.Popen(command, stdout=file, stderr=file)
        atexit.register(process.kill)
        self.address, self.session = f"http://{LOOPBACK}:{port}", requests.Session()
        self.session.trust_env = False  # so that no proxy comes between
        while not self._is_ready():
            if process.poll() is not None:
                raise UnavailableError(f"`{SERVER}` stopped, and {log} says why")
            time.sleep(0.2)

    def complete(self, prompts: list[list[int]], **options: Any) -> list[Any]:
        """The server's answer for each completion. All of them are written in parallel."""
        request = {"prompt": prompts, "cache_prompt": True, **options}
        response = self.session.post(f"{self.address}/completion", json=request)
        response.raise_for_status()
        return list(response.json())

    def _is_ready(self) -> bool:
        with suppress(requests.ConnectionError):
            return self.session.get(f"{self.address}/health").ok
        return False


def q8_file(base: Base) -> Path:
    """Written once, into the cache."""
    path = cache_root() / "benchmarks" / f"{key_of(base.name, base.revision)}.q8_0.gguf"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        _write_gguf(base, unfinished := path.with_suffix(".part"))
        unfinished.rename(path)
    return path


def _write_gguf(base: Base, path: Path) -> None:
    import gguf

    config, (vocabulary, _) = base.config, base.tokens()
    file = gguf.GGUFWriter(path, "llama")
    file.add_context_length(config.max_position_embeddings)
    file.add_embedding_length(config.hidden_size)
    file.add_block_count(config.num_hidden_layers)
    file.add_feed_forward_length(config.intermediate_size)
    file.add_head_count(config.num_attention_heads)
    file.add_head_count_kv(config.num_key_value_heads)
    file.add_layer_norm_rms_eps(config.rms_norm_eps)
    file.add_rope_freq_base(config.rope_parameters["rope_theta"])

    tokenizer = json.loads(load_tokenizer(base.name).backend_tokenizer.to_str())
    numbers, special = tokenizer["model"]["vocab"], {t["id"] for t in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    file.add_tokenizer_model("gpt2")
    file.add_tokenizer_pre("smollm")
    file.add_token_list(sorted(numbers, key=numbers.get))
    file.add_token_types(
        [kinds.CONTROL if n in special else kinds.NORMAL for n in range(len(numbers))]
    )
    file.add_token_merges([" ".join(pair) for pair in tokenizer["model"]["merges"]])
    file.add_bos_token_id(vocabulary.start)
    file.add_eos_token_id(vocabulary.end)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    q8 = gguf.GGMLQuantizationType.Q8_0
    for name, stored in base.network("auto").named_parameters():
        weight = stored.detach().float()
        theirs = names[name.removesuffix(".weight")] + ".weight"
        if "q_proj" in name or "k_proj" in name:  # llama.cpp rotates neighbouring channels
            weight = (
                weight.unflatten(0, (-1, 2, config.head_dim // 2)).transpose(1, 2).flatten(0, 2)
            )
        if weight.ndim == 1:
            file.add_tensor(theirs, weight.numpy())
        else:
            file.add_tensor(theirs, gguf.quantize(weight.numpy(), q8), raw_dtype=q8)
    file.write_header_to_file()
    file.write_kv_data_to_file()
    file.write_tensors_to_file()
    file.close()
