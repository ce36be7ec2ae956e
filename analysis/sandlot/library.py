"""Loads the C library, and declares include/sandlot/sandlot.h to ctypes."""

import ctypes
import functools
import os
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

from sandlot.errors import InputError

OK, WORLD_FAILED, BAD_INPUT, MACHINE_FAULT, STOPPED = 0, 1, 2, 3, 75
HERE = Path(__file__).resolve().parent


class MachineError(RuntimeError):
    """The machine failed: it has no GPU, no memory, no disk or no library."""


class Options(ctypes.Structure):
    _fields_ = (
        *((name, c_char_p) for name in ("backend", "overrides", "worlds")),
        *((name, c_int) for name in ("gpu", "threads", "queues")),
        ("saves_memory", c_bool),
        ("patience", c_double),
    )


class Facts(ctypes.Structure):
    _fields_ = (
        *((name, c_int) for name in ("worlds", "running", "samples", "gpu")),
        ("sample_period", c_double),
    )


class Layout(ctypes.Structure):
    _fields_ = (
        ("type", c_int),
        ("rank", c_int),
        ("shape", c_int64 * 3),
        ("bytes", c_size_t),
        ("units", c_char_p),
    )


DTYPES = ("float64", "float32", "int32", "int8", "uint64")  # by sandlot_type
CONTROLLER = ctypes.CFUNCTYPE(c_int, c_void_p, POINTER(c_double), c_void_p)

# Each function's result, and then its arguments.
SIGNATURES: dict[str, list[Any]] = {
    "error": [c_char_p],
    "open": [c_int, c_char_p, POINTER(Options), POINTER(c_void_p)],
    "close": [None, c_void_p],
    "get_facts": [Facts, c_void_p],
    "dataset": [c_char_p, c_void_p, c_int],
    "command": [c_char_p, c_void_p, c_int],
    "describe_dataset": [c_int, c_void_p, c_char_p, POINTER(Layout)],
    "describe_command": [c_int, c_void_p, c_char_p, POINTER(Layout)],
    "status_name": [c_char_p, c_int],
    "failure_name": [c_char_p, c_int],
    "read": [c_int, c_void_p, c_char_p, c_void_p, c_size_t],
    "read_device": [c_int, c_void_p, c_char_p, c_void_p, c_size_t],
    "set": [c_int, c_void_p, c_char_p, c_void_p, c_size_t, c_void_p],
    "step": [c_int, c_void_p],
    "reset": [c_int, c_void_p, c_void_p, POINTER(c_char_p)],
    "save": [c_int, c_void_p, c_int, POINTER(c_void_p)],
    "free_state": [None, c_void_p],
    "restore": [c_int, c_void_p, c_void_p, c_void_p],
    "allocate": [c_int, c_int, c_size_t, POINTER(c_void_p)],
    "copy": [c_int, c_int, c_void_p, c_void_p, c_size_t],
    "free": [None, c_int, c_void_p],
    "run": [c_int, c_int, POINTER(c_char_p), CONTROLLER, c_int, c_void_p],
    "end_mpi": [None],
}


def candidates() -> list[str]:
    """That of $SANDLOT_BUILD alone; or else the package's own, its checkout's, and the system's.

    The library with MPI comes first, since it can do more."""
    names = ["libsandlot_mpi.so", "libsandlot.so"]
    if build := os.environ.get("SANDLOT_BUILD"):
        return [str(Path(build, name).resolve()) for name in names]
    paths = [folder / name for folder in (HERE / "lib", HERE.parents[1] / "build") for name in names]
    return [str(path) for path in paths if path.exists()] + [f"{name}.0" for name in names]


@functools.cache
def library() -> ctypes.CDLL:
    causes = []
    for candidate in candidates():
        try:
            loaded = ctypes.CDLL(candidate)
        except OSError as error:
            causes.append(str(error))
            continue
        for name, (result, *arguments) in SIGNATURES.items():
            if function := getattr(loaded, f"sandlot_{name}", None):
                function.restype, function.argtypes = result, arguments
        return loaded
    raise MachineError(
        f"cannot load sandlot's C library ({causes[0]}); run ./dev demo in a checkout, or pip install "
        "the whole repository and not only analysis/, or name a build folder in SANDLOT_BUILD"
    )


def message() -> str:
    return str(library().sandlot_error().decode(errors="replace"))


def check(status: int) -> int:
    if status == BAD_INPUT:
        raise InputError(message())
    if status == MACHINE_FAULT:
        raise MachineError(message())
    return status


def text(value: str | os.PathLike[str]) -> bytes:
    """For C, which would silently end it at a zero."""
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"expected a path as text, not {value!r}")
    encoded = os.fsencode(value)
    if b"\0" in encoded:
        raise InputError(f"{value!r} has a null character")
    return encoded
