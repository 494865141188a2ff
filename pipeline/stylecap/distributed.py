"""Work shared among the processes that torchrun started, through accelerate.

Before `initialize` and after `shutdown`, a process works alone and nothing here communicates.
Every process runs a stage to its end, so a stage asks `is_main_process()` before it writes.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING, Any, TypeVar

from stylecap.config import Device
from stylecap.errors import StylecapError
from stylecap.progress import track

if TYPE_CHECKING:
    from torch import nn

T = TypeVar("T")
R = TypeVar("R")

TIMEOUT = timedelta(hours=3)  # the others wait while the main process mines an epoch

_group: Any = None  # accelerate's PartialState, between `initialize` and `shutdown`
_is_main = True


def initialize(wanted: Device) -> None:
    """Joins the process group that the launcher's environment describes."""
    global _group, _is_main
    # This module, which any optimiser imports, keeps the current group in its default arguments.
    # Imported later, it would keep gloo's threads alive, and they can abort a process as it exits.
    import torch.distributed.nn  # noqa: F401
    from accelerate import PartialState

    from stylecap.hardware import find_device

    on_cpu = find_device(wanted).type == "cpu"
    _group = PartialState(cpu=on_cpu, backend="gloo" if on_cpu else "nccl", timeout=TIMEOUT)
    _is_main = _group.is_main_process


def shutdown() -> None:
    """Waits for every process and leaves the group, so that the main one can go on alone."""
    global _group
    if _group is not None:
        gather(None)
        _group.destroy_process_group()
        _group = None


def is_main_process() -> bool:
    """Whether this is the process that writes a stage's outputs. `shutdown` does not change it."""
    return _is_main


def world_size() -> int:
    return _group.num_processes if _group else 1


def rank() -> int:
    return _group.process_index if _group else 0


def shard(items: Sequence[T]) -> Sequence[T]:
    """This process's share of items that every process holds."""
    return items[rank() :: world_size()]


def gather(value: T) -> list[T]:
    """Every process's value, in the order of their ranks. Waits for all of them."""
    if world_size() == 1:
        return [value]
    from accelerate.utils import gather_object

    with _explaining_lost_peers():
        return gather_object([value])


def map_sharded(function: Callable[[T], R], items: Sequence[T], label: str) -> list[R]:
    """`function` of every item, in order. Each is computed by one process and sent to all."""
    shards = gather([function(item) for item in track(shard(items), label, "batches")])
    return [shards[i % world_size()][i // world_size()] for i in range(len(items))]


def on_main_process(function: Callable[[], T]) -> T:
    """Calls `function` in the main process alone, and returns its result in every process."""
    if world_size() == 1:
        return function()
    from accelerate.utils import broadcast_object_list

    value = [function() if rank() == 0 else None]
    with _explaining_lost_peers():
        return broadcast_object_list(value)[0]


def sum_gradients(network: "nn.Module") -> None:
    """Gives each weight the sum of the processes' gradients. One that none used still has none."""
    if world_size() == 1:
        return
    import torch
    from accelerate.utils import reduce

    # DDP would wait forever for a process that gets no part of an epoch's last, short batch.
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    gradients = [torch.zeros_like(w) if w.grad is None else w.grad for w in weights]
    used = gradients[0].new_tensor([weight.grad is not None for weight in weights])
    with _explaining_lost_peers():
        flat = reduce(torch.cat([*(gradient.flatten() for gradient in gradients), used]), "sum")
    *sums, used = flat.split([*(weight.numel() for weight in weights), len(weights)])
    for weight, total, users in zip(weights, sums, used.tolist(), strict=True):
        weight.grad = total.view_as(weight) if users else None


@contextmanager
def _explaining_lost_peers() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:  # gloo raises nothing more specific when a peer is gone
        if "out of memory" in str(error):
            raise
        raise StylecapError(f"process {rank()} lost touch with the others") from error
