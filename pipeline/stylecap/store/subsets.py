"""Picking a few of many without looking at them."""

from collections.abc import Iterable
from typing import TypeVar

from stylecap.store.cache import key_of

Item = TypeVar("Item")


def fixed_subset(items: Iterable[Item], size: int) -> list[Item]:
    """At most `size` items: scattered, yet the same whatever their order or the training seed."""
    return sorted(items, key=lambda item: key_of(repr(item)))[:size]
