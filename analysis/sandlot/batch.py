"""Steps the worlds of a job under a controller."""

import ctypes
import itertools
import json
import operator
import os
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Generic, Literal, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from sandlot.dlpack import DeviceArray, on_host
from sandlot.errors import InputError
from sandlot.library import DTYPES, STOPPED, Layout, Options, check, library, text

PATIENCE = 0.25  # s in C before Python may see a Ctrl-C

Array = TypeVar("Array")
Backend = Literal["auto", "cuda", "cpu"]
Overrides = Mapping[str, Any]
WorldList = str | int | Iterable[int]


def as_yaml(value: Any) -> str:
    """On one line. Text is passed on as it is, so it may hold an expression, a unit or YAML."""

    def plain(item: Any) -> Any:
        return os.fspath(item) if isinstance(item, os.PathLike) else item.tolist()

    if isinstance(value, str) and value.isprintable():
        return value
    try:
        return json.dumps(value, default=plain, ensure_ascii=False)
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(f"{value!r} is no value for a job") from error


def settings(overrides: Overrides | None) -> list[str]:
    if not isinstance(overrides, Mapping | None) or not all(str(p).isprintable() for p in overrides or ()):
        raise InputError(f"overrides: expected a mapping from PATH to value, not {overrides!r}")
    return [f"{path}={as_yaml(value)}" for path, value in (overrides or {}).items()]


def world_list(worlds: WorldList) -> str:
    return (
        ",".join(map(str, worlds))
        if isinstance(worlds, Iterable) and not isinstance(worlds, str)
        else str(worlds)
    )


def address(array: NDArray[Any] | None) -> Any:
    return None if array is None else array.ctypes


class Worlds(Generic[Array]):
    """Worlds at a sample, to read and to command."""

    def __init__(self, handle: int | None, device: bool = False) -> None:
        self._handle = handle
        self._device = device
        self._lock = threading.RLock()
        facts = library().sandlot_get_facts(handle)
        self._count: int = facts.worlds
        self._gpu: int = facts.gpu
        self.sample_period: float = facts.sample_period
        self.steps: int = facts.samples - 1
        """How many steps a world has in all."""

    @contextmanager
    def _using(self) -> Iterator[int]:
        with self._lock:
            if self._handle is None:
                raise InputError("the batch is closed")
            yield self._handle

    def __len__(self) -> int:
        return self._count

    def _list(self, name_of: Callable[[int, int], bytes | None]) -> list[str]:
        with self._using() as handle:
            names = itertools.takewhile(bool, (name_of(handle, number) for number in itertools.count()))
            return [name.decode() for name in names if name]

    @property
    def datasets(self) -> list[str]:
        """The paths that can be read."""
        return self._list(library().sandlot_dataset)

    @property
    def commands(self) -> list[str]:
        """The paths that can be set."""
        return self._list(library().sandlot_command)

    def _layout(self, describe: Callable[..., int], path: str) -> Layout:
        layout = Layout()
        with self._using() as handle:
            check(describe(handle, text(path), layout))
        return layout

    def units(self, path: str) -> str:
        """Of a dataset or, if it has dots and no slash, of a command."""
        is_command = "." in path and "/" not in path
        describe = library().sandlot_describe_command if is_command else library().sandlot_describe_dataset
        return str(self._layout(describe, path).units.decode())

    def command_shape(self, path: str) -> tuple[int, ...]:
        """For one world: () or (3,)."""
        layout = self._layout(library().sandlot_describe_command, path)
        return tuple(layout.shape[1 : layout.rank])

    def numpy(self, path: str) -> NDArray[Any]:
        """As `batch[path]`, but in NumPy whatever `device` is."""
        with self._using() as handle:
            layout = self._layout(library().sandlot_describe_dataset, path)
            values = np.empty(layout.shape[: layout.rank], DTYPES[layout.type])
            check(library().sandlot_read(handle, text(path), values.ctypes, values.nbytes))
        return values

    def _on_device(self, path: str) -> DeviceArray:
        with self._using() as handle:
            layout = self._layout(library().sandlot_describe_dataset, path)
            values = DeviceArray(tuple(layout.shape[: layout.rank]), np.dtype(DTYPES[layout.type]), self._gpu)
            check(library().sandlot_read_device(handle, text(path), values._memory.address, layout.bytes))
        return values

    def __getitem__(self, path: str) -> Array:
        """A dataset of the result file, as (world, ...) at each world's latest sample."""
        values: Any = self._on_device(path) if self._device else self.numpy(path)
        return values  # type: ignore[no-any-return]

    def __contains__(self, path: str) -> bool:
        return path.removeprefix("/") in self.datasets

    @property
    def running(self) -> NDArray[np.bool_]:
        """Whether each world has neither ended nor failed."""
        return np.asarray(self.numpy("worlds/status") == 0)

    @property
    def time(self) -> NDArray[np.float64]:
        """Of each world's latest sample, in seconds."""
        return self.numpy("time")

    def _names(self, path: str, name_of: Callable[[int], bytes]) -> NDArray[np.str_]:
        values, places = np.unique(self.numpy(path), return_inverse=True)
        return np.array([name_of(int(value)).decode() for value in values])[places]

    @property
    def status(self) -> NDArray[np.str_]:
        """Each world's verdict: "pending" while it runs, then "ok", "sunk" and so on."""
        return self._names("worlds/status", library().sandlot_status_name)

    @property
    def failure(self) -> NDArray[np.str_]:
        """The check that each world failed first, or "none"."""
        return self._names("worlds/failure", library().sandlot_failure_name)

    def _mask(self, mask: Any) -> NDArray[np.bool_] | None:
        if mask is None:
            return None
        chosen = on_host(mask, "mask")
        if chosen.dtype != bool or chosen.shape != (len(self),):
            raise InputError(
                f"mask: expected dtype bool and shape ({len(self)},), not {chosen.dtype} and {chosen.shape}"
            )
        return np.ascontiguousarray(chosen)

    def set(self, path: str, values: Any, mask: Any = None) -> None:
        """Holds a signal, or a drive's `velocity` or `spin`, at one value, or at one for each world."""
        one = self.command_shape(path)
        given = on_host(values, path)
        if given.dtype.kind not in "fiu":
            raise InputError(f"{path}: expected real numbers, not dtype {given.dtype}")
        if given.shape not in (one, (len(self), *one)):
            raise InputError(f"{path}: expected shape {one} or {(len(self), *one)}, not {given.shape}")
        numbers = np.ascontiguousarray(given, np.float64)
        with self._using() as handle:
            check(
                library().sandlot_set(
                    handle, text(path), numbers.ctypes, numbers.size, address(self._mask(mask))
                )
            )


class SavedWorld:
    """A world's whole state, from `Batch.save`."""

    def __init__(self, handle: int | None) -> None:
        self._handle = handle
        weakref.finalize(self, library().sandlot_free_state, handle)

    def __reduce__(self) -> str:
        raise TypeError("a saved world belongs to its batch, and cannot be copied or pickled")


class Batch(Worlds[Array]):
    """The worlds of a job's sweep, at t = 0.

    `overrides` are as for `--set`, and `worlds` as for `--worlds`. With `device`, reads give DLPack arrays.
    `save_memory` keeps no copy of each world's start, so a reset builds it again. `queues` is how many parts
    of the batch step side by side.
    """

    @overload
    def __init__(
        self: "Batch[NDArray[Any]]",
        job: str | os.PathLike[str],
        *,
        backend: Backend = ...,
        overrides: Overrides | None = ...,
        worlds: WorldList | None = ...,
        device: Literal[False] = ...,
        gpu: int = ...,
        threads: int = ...,
        queues: int = ...,
        save_memory: bool = ...,
    ) -> None: ...

    @overload
    def __init__(
        self: "Batch[DeviceArray]",
        job: str | os.PathLike[str],
        *,
        backend: Backend = ...,
        overrides: Overrides | None = ...,
        worlds: WorldList | None = ...,
        device: Literal[True],
        gpu: int = ...,
        threads: int = ...,
        queues: int = ...,
        save_memory: bool = ...,
    ) -> None: ...

    def __init__(
        self,
        job: str | os.PathLike[str],
        *,
        backend: Backend = "auto",
        overrides: Overrides | None = None,
        worlds: WorldList | None = None,
        device: bool = False,
        gpu: int = 0,
        threads: int = 0,
        queues: int = 0,
        save_memory: bool = False,
    ) -> None:
        chosen = None if worlds is None else text(world_list(worlds))
        lines = text("\n".join(settings(overrides)))
        options = Options(text(backend), lines, chosen, gpu, threads, queues, save_memory, PATIENCE)
        handle = ctypes.c_void_p()
        self._close = weakref.finalize(self, library().sandlot_close, handle)
        self._close.atexit = False  # another thread may be stepping it
        try:
            status = check(library().sandlot_open(text(job), options, ctypes.byref(handle)))
            super().__init__(handle.value, device)
            self._finish(status)
        except BaseException:
            self._close()
            raise

    def __enter__(self) -> "Batch[Array]":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._handle = None
            self._close()

    def _finish(self, status: int) -> None:
        while check(status) == STOPPED:
            status = library().sandlot_step(self._handle)

    def step(self) -> None:
        """Takes each running world a `sample_period` on. After a Ctrl-C, it only finishes that step."""
        with self._using() as handle:
            self._finish(library().sandlot_step(handle))

    def _each_world(self, overrides: Overrides, chosen: NDArray[np.bool_] | None) -> Any:
        settings(dict.fromkeys(overrides, 0) if isinstance(overrides, Mapping) else overrides)
        places = np.arange(len(self)) if chosen is None else np.flatnonzero(chosen)
        columns = {}
        for path, value in overrides.items():
            if not hasattr(value, "__dlpack__") or not value.shape:
                columns[path] = [value] * len(places)
            elif len(rows := on_host(value, path)) in (len(self), len(places)):
                columns[path] = list(rows[places] if len(rows) == len(self) else rows)
            else:
                raise InputError(
                    f"{path}: an array needs a row for each of the batch's {len(self)} worlds or of the "
                    f"{len(places)} chosen, not {len(rows)}; give one value for all as a list"
                )
        texts = (ctypes.c_char_p * len(self))()
        for row, place in enumerate(places.tolist()):
            texts[place] = text("\n".join(settings({path: column[row] for path, column in columns.items()})))
        return texts

    def reset(self, mask: Any = None, overrides: Overrides | None = None) -> None:
        """Starts the chosen worlds again, or all, with the job's own signals.

        `overrides` come after the sweep, and hold until a reset gives others. An array has a row for each
        world, or for each chosen one; anything else is one value for all.
        """
        with self._using() as handle:
            chosen = self._mask(mask)
            texts = None if overrides is None else self._each_world(overrides, chosen)
            self._finish(library().sandlot_reset(handle, address(chosen), texts))

    def save(self, world: int) -> SavedWorld:
        """`world` is a place in the batch."""
        state = ctypes.c_void_p()
        with self._using() as handle:
            if not 0 <= operator.index(world) < len(self):
                raise InputError(f"there is no world {world} in the batch; its last is {len(self) - 1}")
            check(library().sandlot_save(handle, world, ctypes.byref(state)))
        return SavedWorld(state.value)

    def restore(self, saved: SavedWorld, mask: Any = None) -> None:
        """Makes the chosen worlds, or all, copies of the saved one, with its parameters, until a reset."""
        if not isinstance(saved, SavedWorld):
            raise InputError(f"expected what `save` gave, not {saved!r}")
        with self._using() as handle:
            self._finish(library().sandlot_restore(handle, saved._handle, address(self._mask(mask))))
