"""Arrays in a GPU's memory or the host's, to and from other libraries by DLPack."""

import ctypes
import math
import weakref
from ctypes import POINTER, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sandlot.errors import InputError
from sandlot.library import check, library

CPU, CUDA, CUDA_HOST, CUDA_MANAGED = 1, 2, 3, 13  # DLPack's kinds of device
KINDS = {0: "i", 1: "u", 2: "f", 5: "c", 6: "b"}  # NumPy's, by DLPack's codes
LEGACY_STREAM = 1


class DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


def tensor_in(capsule: object) -> DLTensor:
    prototype = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)
    return DLTensor.from_address(prototype(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor"))


class Allocation:
    """Memory that NumPy takes for the host's. So NumPy may describe it, but must never read it."""

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype[Any], gpu: int) -> None:
        self.address = memory = c_void_p()
        self.nbytes = math.prod(shape) * dtype.itemsize
        check(library().sandlot_allocate(gpu, self.nbytes, ctypes.byref(memory)))
        release = weakref.finalize(self, library().sandlot_free, gpu, memory)
        release.atexit = False  # another library may still be reading it
        self.__array_interface__ = {"shape": shape, "typestr": dtype.str, "data": (memory.value, False)}


class DeviceArray:
    """Values for `torch.from_dlpack`, `jax.dlpack.from_dlpack` or `cupy.from_dlpack`.

    Later steps do not change them, and they outlive their batch."""

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype[Any], gpu: int) -> None:
        self.shape = shape
        self.dtype = dtype
        self._device = (CPU, 0) if gpu < 0 else (CUDA, gpu)
        self._memory = Allocation(shape, dtype, gpu)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._device

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        """The values are complete, so no stream need wait for them."""
        if copy or dl_device not in (None, self._device):
            raise BufferError("take the array as it is, and then copy or move it")
        capsule = np.asarray(self._memory).__dlpack__()  # which keeps the memory for as long as it is used
        tensor = tensor_in(capsule)
        tensor.device_type, tensor.device_id = self._device
        return capsule


def download(array: Any) -> NDArray[Any]:
    kind, device = array.__dlpack_device__()
    if kind not in (CPU, CUDA, CUDA_HOST, CUDA_MANAGED):
        raise InputError(f"expected an array on the CPU or a CUDA GPU, not on DLPack's device {int(kind)}")
    gpu = int(device) if kind in (CUDA, CUDA_MANAGED) else -1
    capsule = array.__dlpack__(stream=LEGACY_STREAM) if gpu >= 0 else array.__dlpack__()
    tensor = tensor_in(capsule)
    if tensor.code not in KINDS or tensor.lanes != 1:
        raise InputError(f"NumPy has no dtype for DLPack's type {tensor.code}; convert the array to float32")
    dtype = np.dtype(f"{KINDS[tensor.code]}{tensor.bits // 8}")
    shape = [tensor.shape[axis] for axis in range(tensor.ndim)]
    if 0 in shape:
        return np.empty(shape, dtype)
    strides = [
        dtype.itemsize * (tensor.strides[axis] if tensor.strides else int(np.prod(shape[axis + 1 :])))
        for axis in range(tensor.ndim)
    ]
    reaches = [stride * (length - 1) for stride, length in zip(strides, shape, strict=True)]
    below = sum(min(reach, 0) for reach in reaches)
    span = np.empty(sum(map(abs, reaches)) + dtype.itemsize, np.uint8)
    check(library().sandlot_copy(gpu, span.ctypes.data, tensor.data + tensor.byte_offset + below, span.size))
    return np.ndarray(shape, dtype, span, -below, strides)


def on_host(values: Any, name: str) -> NDArray[Any]:
    """Whatever a user gives as an array."""
    try:
        if hasattr(values, "__dlpack__") and not isinstance(values, np.ndarray):
            return download(values)
        return np.asarray(values)
    except (ValueError, BufferError) as error:
        raise InputError(f"{name}: {error}") from error
