"""One pass over the subjects, the same for an array, a memory map and a Dask array."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from math import prod
from typing import Any, TypeVar

from .container import FunctionalData

Result = TypeVar("Result")

CHUNK_VALUES = 2**19


def slices(length: int, width: int, budget: int = CHUNK_VALUES) -> list[slice]:
    """Cut `length` items of `width` numbers each into runs of about `budget` numbers."""
    step = max(1, budget // max(1, width))
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def map_chunks(
    function: Callable[..., Result], data: FunctionalData, *per_subject: Any
) -> Iterable[Result]:
    """Call `function(chunk, *rows of per_subject)` on successive chunks, each in memory.

    Dask blocks are processed where they live, and only the results travel.
    """
    if not data.distributed:
        width = sum(prod(channel.shape[1:]) for channel in data.channels)
        return (
            function(data[rows].in_memory(), *(array[rows] for array in per_subject))
            for rows in slices(len(data), width)
        )
    import dask

    sizes = next(c.values.chunks[0] for c in data.channels if hasattr(c.values, "chunks"))
    shared = dask.delayed(function, traverse=False)
    tasks, start = [], 0
    for size in sizes:
        rows = slice(start, start := start + size)
        block = data[rows]
        shell = block.with_channels([replace(c, values=None) for c in block.channels])
        values = [channel.values for channel in block.channels]
        extras = [array[rows] for array in per_subject]
        tasks.append(dask.delayed(_map_block)(shared, shell, values, extras))
    return [result for results in dask.compute(*tasks) for result in results]


def _map_block(
    function: Callable[..., Result], shell: FunctionalData, values: list[Any], extras: list[Any]
) -> list[Result]:
    channels = [replace(c, values=v) for c, v in zip(shell.channels, values, strict=True)]
    return list(map_chunks(function, shell.with_channels(channels), *extras))
