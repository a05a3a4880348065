"""Arrays in CUDA's memory, which come from other libraries and go to them."""
from __future__ import annotations

import ctypes
import functools
import math
import struct
import sys
from typing import Any, NamedTuple, Sequence, Tuple

import numpy as np

from ._arrays import Array, DType, address_of
from ._binding import ORDERING, STREAM, STREAM_AND_WAIT, Handle, Slot, pack
from ._service import Device, service

Shape = Tuple[int, ...]

# As DLPack has them.
CUDA, CUDA_MANAGED = 2, 13
DEFAULT_STREAM = 1
KINDS = {0: "i", 1: "u", 2: "f", 6: "b"}
CAPSULE_NAME = b"dltensor"  # A capsule keeps only a pointer to this.
TENSOR_HEAD = struct.Struct("P3i2BH")  # The data, the device's type and index, the dimensions, and the type.
TENSOR = struct.Struct(TENSOR_HEAD.format + "2PQ")  # Then the shape, the strides, and an offset in bytes.

_open_capsule = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi))
_make_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi))


class OnDevice(NamedTuple):
    """Where an array lies. Its elements are in C's order, and only its first axis may have gaps."""
    address: int
    shape: Shape
    step: int  # Along that axis, in bytes.
    dtype: DType
    owner: Any  # It keeps the memory.


def dense_steps(shape: Shape) -> Shape:
    """In elements."""
    return tuple(math.prod(shape[axis + 1:]) for axis in range(len(shape)))


def dense_at(address: int, like: Array) -> OnDevice:
    """Describes memory at an address that holds as many elements as `like`, with no gaps."""
    return OnDevice(address, (like.size,), like.itemsize, like.dtype, None)


class DeviceArray:
    """An array in CUDA's memory. `torch.from_dlpack`, `cupy.from_dlpack` and their like take it with no copy."""

    def __init__(self, device: Device, memory: Handle, address: int, shape: Shape, steps: Shape, dtype: DType) -> None:
        self._device, self._memory, self._address, self._steps = device, memory, address, steps
        self.shape = shape
        self.dtype = dtype

    def __repr__(self) -> str:
        return f"DeviceArray(shape={self.shape}, dtype={self.dtype}, device='cuda:{self._device.cuda_index}')"

    def __dlpack_device__(self) -> tuple[int, int]:
        return CUDA, self._device.cuda_index

    def __dlpack__(self, *, stream: Any = None, max_version: Any = None, dl_device: Any = None,
                   copy: Any = None) -> Any:
        """Its pixels are there already, so no `stream` has to wait."""
        if copy or (dl_device is not None and tuple(dl_device) != self.__dlpack_device__()):
            raise BufferError("a DeviceArray is given only where it lies; numpy() copies it to the host")
        library = service().library()
        code = next(code for code, kind in KINDS.items() if kind == self.dtype.kind)
        bits, lanes = self.dtype.itemsize * 8, 1
        head = TENSOR_HEAD.pack(self._address, *self.__dlpack_device__(), len(self.shape), code, bits, lanes)
        tensor = library.managed_tensor(self._memory, head, np.array([*self.shape, *self._steps], np.int64).tobytes())
        destructor = ctypes.cast(library.destroy_capsule, ctypes.c_void_p)  # type: ignore[arg-type]
        return _make_capsule(tensor, CAPSULE_NAME, destructor)

    def __array__(self, *_: Any, **__: Any) -> Array:
        raise TypeError("a DeviceArray is in CUDA's memory; its numpy() copies it to the host")

    def numpy(self) -> Array:
        """A copy on the host."""
        return Exchange(self._device).download_strided(self._address, self.shape, self._steps, self.dtype)


class Exchange:
    """How one call takes and gives arrays on the device.

    DLPack has a library order its work before a stream of ours, but does not tell its own. So the kernels run on the
    default stream, and the call waits for them. Anything may then read its results, or overwrite its inputs.
    """

    def __init__(self, device: Device) -> None:
        self.device = device
        self.ordering = ORDERING.pack(STREAM_AND_WAIT, 0)

    def take(self, array: Any) -> OnDevice:
        """One with gaps within its rows is packed, by way of the host."""
        capsule = array.__dlpack__(stream=DEFAULT_STREAM)
        data, _, _, dimensions, code, bits, lanes, sides, strides, offset = TENSOR.unpack(
            ctypes.string_at(_open_capsule(capsule, CAPSULE_NAME), TENSOR.size))
        if code not in KINDS or lanes != 1:
            raise ValueError("an array on the device has a type that NumPy lacks")
        dtype = np.dtype(f"{KINDS[code]}{bits // 8}")
        shape = tuple((ctypes.c_int64 * dimensions).from_address(sides)) if dimensions else ()
        dense = dense_steps(shape)
        own = tuple((ctypes.c_int64 * dimensions).from_address(strides)) if strides and dimensions else dense
        steps = [step if length > 1 else wanted for length, step, wanted in zip(shape, own, dense)]
        is_list = len(shape) == 1
        if steps and (tuple(steps[1:]) != dense[1:] or steps[0] < dense[0] or (is_list and steps[0] != 1)):
            return self.take(self.upload(self.download_strided(data + offset, shape, own, dtype)))
        return OnDevice(data + offset, shape, (steps[0] if steps else 1) * dtype.itemsize, dtype, capsule)

    def empty(self, shape: Shape, dtype: DType) -> tuple[Any, int]:
        """A result in C's order, and its address."""
        library = service().library()
        memory = Handle(library, library.array_memory(self.device.context, max(math.prod(shape) * dtype.itemsize, 1)))
        address = library.array_address(memory)
        return DeviceArray(self.device, memory, address, shape, dense_steps(shape), dtype), address

    def view(self, whole: Any, shape: Shape, steps: Shape, offset: int) -> Any:
        """Of one of its results. The steps and the offset count elements."""
        address = whole._address + offset * whole.dtype.itemsize
        return DeviceArray(self.device, whole._memory, address, shape, steps, whole.dtype)

    def _copy(self, on_host: Array, on_device: OnDevice, is_upload: bool) -> None:
        """Copies all of an array, and waits for that. The one on the host has no gaps."""
        if on_host.size == 0:
            return
        rows = on_device.shape[0] if len(on_device.shape) > 1 else 1
        row_bytes = on_host.nbytes // rows
        slot = Slot(address_of(on_host), row_bytes, row_bytes, rows, on_device=on_device.address)
        library = service().library()
        step = max(on_device.step, row_bytes)
        library.require(library.cross(self.device.context, pack([slot]), step, is_upload, self.ordering))

    def upload(self, array: Array) -> Any:
        made, address = self.empty(array.shape, array.dtype)
        self.copy_to_device(np.ascontiguousarray(array), dense_at(address, array))
        return made

    def download(self, on_device: OnDevice) -> Array:
        array = np.empty(on_device.shape, on_device.dtype)
        self.copy_to_host(on_device, array)
        return array

    def copy_to_host(self, on_device: OnDevice, on_host: Array) -> None:
        self._copy(on_host, on_device, is_upload=False)

    def copy_to_device(self, on_host: Array, on_device: OnDevice) -> None:
        self._copy(on_host, on_device, is_upload=True)

    def download_strided(self, address: int, shape: Shape, steps: Shape, dtype: DType) -> Array:
        """The steps count elements, and may be negative. It copies all that lies between the array's two ends."""
        if 0 in shape:
            return np.empty(shape, dtype)
        reaches = [(length - 1) * step for length, step in zip(shape, steps)]
        bytes_before = -sum(reach for reach in reaches if reach < 0) * dtype.itemsize
        count = 1 + sum(abs(reach) for reach in reaches)
        span = self.download(OnDevice(address - bytes_before, (count,), dtype.itemsize, dtype, None))
        return np.ndarray(shape, dtype, span, bytes_before, [step * dtype.itemsize for step in steps])


@functools.lru_cache(maxsize=None)
def _numpy_dtype_of(torch_dtype: Any) -> DType:
    try:
        return np.dtype(str(torch_dtype).rpartition(".")[2])
    except TypeError:
        raise ValueError(f"a tensor has the type {torch_dtype}, which NumPy lacks") from None


@functools.lru_cache(maxsize=None)
def _torch_dtype_of(dtype: DType) -> Any:
    return getattr(sys.modules["torch"], dtype.name)


def current_stream_of(cuda_index: int) -> int:
    """PyTorch's stream, asked for as torch.compile's code does. torch.cuda.current_stream is as slow as a launch."""
    return sys.modules["torch"]._C._cuda_getCurrentRawStream(cuda_index)  # type: ignore[no-any-return]


class TorchExchange(Exchange):
    """PyTorch does tell its stream. So the kernels are queued there, results are its own tensors, and nothing waits."""

    def __init__(self, device: Device, torch: Any) -> None:
        self.device, self._torch = device, torch
        self.ordering = ORDERING.pack(STREAM, current_stream_of(device.cuda_index))

    def take(self, array: Any) -> OnDevice:
        tensor = array.contiguous()
        dtype, shape = _numpy_dtype_of(tensor.dtype), tuple(tensor.shape)
        return OnDevice(tensor.data_ptr(), shape, math.prod(shape[1:]) * dtype.itemsize, dtype, tensor)

    def empty(self, shape: Shape, dtype: DType) -> tuple[Any, int]:
        tensor = self._torch.empty(shape, dtype=_torch_dtype_of(dtype), device=self.device.cuda_index)
        return tensor, tensor.data_ptr()

    def view(self, whole: Any, shape: Shape, steps: Shape, offset: int) -> Any:
        return whole.as_strided(shape, steps, offset)


def _tensor_type() -> Any:
    return getattr(sys.modules.get("torch"), "Tensor", ())


def cuda_index_of(value: Any) -> int | None:
    """None for anything but an array in CUDA's memory."""
    if type(value) is np.ndarray or not hasattr(type(value), "__dlpack_device__"):
        return None
    if isinstance(value, _tensor_type()):  # Its own answer to DLPack's question takes ten times as long.
        return int(value.get_device()) if value.is_cuda else None
    kind, index = value.__dlpack_device__()
    return int(index) if kind in (CUDA, CUDA_MANAGED) else None


def exchange_for(device: Device, arrays: Sequence[Any]) -> Exchange:
    """For a call that has been given these arrays on the device."""
    tensor_type = _tensor_type()
    if arrays and all([isinstance(array, tensor_type) for array in arrays]):
        return TorchExchange(device, sys.modules["torch"])
    return Exchange(device)
