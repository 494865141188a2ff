"""Work shared among the processes that torchrun started, through accelerate.

Until `initialize` is called there is one process, and every function here does the plain thing.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING, Any, TypeVar

from stylecap.config import Device
from stylecap.errors import StylecapError
from stylecap.progress import track

if TYPE_CHECKING:
    from torch import Tensor, nn


T = TypeVar("T")
R = TypeVar("R")

TIMEOUT = timedelta(hours=3)  # the others wait while the first process mines an epoch

_state: Any = None


def initialize(wanted: Device) -> None:
    global _state
    from accelerate import PartialState

    from stylecap.hardware import find_device

    on_cpu = find_device(wanted).type == "cpu"
    _state = PartialState(cpu=on_cpu, backend="gloo" if on_cpu else "nccl", timeout=TIMEOUT)


def world_size() -> int:
    return _state.num_processes if _state else 1


def rank() -> int:
    return _state.process_index if _state else 0


def shard(items: Sequence[T]) -> Sequence[T]:
    """This process's share of items that every process holds."""
    return items[rank() :: world_size()]


def gather(value: T) -> list[T]:
    """Every process's value, in their order. Waits for all of them."""
    if world_size() == 1:
        return [value]
    from accelerate.utils import gather_object

    with _together():
        return gather_object([value])


def map_sharded(function: Callable[[T], R], items: Sequence[T], label: str) -> list[R]:
    """`function` of every item, each computed by one process."""
    shares = gather([function(item) for item in track(shard(items), label, "batches")])
    return [shares[i % world_size()][i // world_size()] for i in range(len(items))]


def on_main_process(function: Callable[[], T]) -> T:
    """What `function` returns in the first process, which alone calls it."""
    if world_size() == 1:
        return function()
    from accelerate.utils import broadcast_object_list

    value = [function() if rank() == 0 else None]
    with _together():
        return broadcast_object_list(value)[0]


def sum_gradients(network: "nn.Module") -> None:
    """Gives each weight the sum of the processes' gradients. One that none used still has none."""
    if world_size() == 1:
        return
    import torch

    weights = [weight for weight in network.parameters() if weight.requires_grad]
    parts = [torch.zeros_like(w) if w.grad is None else w.grad for w in weights]
    used = parts[0].new_tensor([weight.grad is not None for weight in weights])
    flat = _summed(torch.cat([*(part.flatten() for part in parts), used]))
    *sums, used = flat.split([*(weight.numel() for weight in weights), len(weights)])
    for weight, total, users in zip(weights, sums, used.tolist(), strict=True):
        weight.grad = total.view_as(weight) if users else None


def dismiss_helpers() -> None:
    """Ends every process but the first, which goes on alone to write the outputs."""
    global _state
    if _state is None:
        return
    gather(None)
    helper, state, _state = rank() > 0, _state, None
    state.destroy_process_group()
    if helper:
        sys.exit(0)


def _summed(tensor: "Tensor") -> "Tensor":
    from accelerate.utils import reduce

    with _together():
        return reduce(tensor, "sum")


@contextmanager
def _together() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:  # which is all that gloo raises when a peer is gone
        if "out of memory" in str(error):
            raise
        raise StylecapError(f"process {rank()} lost touch with the others") from error
