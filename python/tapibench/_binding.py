"""The runtime, through the library of src/watch/binding."""
from __future__ import annotations

import ctypes
import os
import struct
from ctypes import c_bool, c_char_p, c_int, c_size_t, c_void_p
from typing import Any, Callable, NamedTuple, Sequence

from . import _installation
from ._arrays import DEPTH_OF, Array, address_of, sides_of

IMAGE, NUMBERS, MATRIX, CONTENT = range(4)
REFUSED = 1


class Slot(NamedTuple):
    """The library's struct Array."""
    data: int = 0
    step: int = 0
    cols: int = 0
    rows: int = 0
    depth: int = 0
    channels: int = 1
    element_bytes: int = 1
    role: int = IMAGE
    staged: int = 0
    on_device: int = 0


SLOT = struct.Struct("P7q2P0q")  # As the compiler lays that out.
ORDERING = struct.Struct("qP")  # The library's struct Ordering: one of these three ways, and a stream.
OWN_QUEUE, STREAM_AND_WAIT, STREAM = range(3)
ON_OWN_QUEUE = ORDERING.pack(OWN_QUEUE, 0)
MakeCall = ctypes.CFUNCTYPE(c_int, c_int, c_void_p, c_int, c_void_p, c_int)


def image_slot(image: Array, role: int = IMAGE, staged: int = 0) -> Slot:
    """Its rows must be dense."""
    rows, cols, channels = sides_of(image)
    step = image.strides[0] if rows > 1 else cols * channels * image.itemsize
    return Slot(address_of(image), step, cols, rows, DEPTH_OF[image.dtype], channels, image.itemsize, role, staged)


def numbers_slot(doubles: Array) -> Slot:
    return Slot(address_of(doubles), 0, doubles.size, 1, role=NUMBERS)


def pack(slots: Sequence[Sequence[int]]) -> Any:
    return ctypes.create_string_buffer(b"".join([SLOT.pack(*slot) for slot in slots]), len(slots) * SLOT.size)


def unpack(packed: Any) -> list[Slot]:
    return [Slot(*fields) for fields in SLOT.iter_unpack(packed)]


class Refused(ValueError):
    """OpenCV would refuse these sizes or numbers."""


class Library:
    """Its calls let go of the GIL."""

    def __init__(self) -> None:
        self._library = ctypes.CDLL(str(_installation.library("libtapibench-binding.so")))
        self.error = self.declare("error", c_char_p)
        self.free = self.declare("free", None, c_void_p)
        self.open = self.declare("open", c_void_p, c_char_p, c_int, c_int, c_char_p, c_void_p)
        self.keeps_denormals = self.declare("keeps_denormals", c_bool, c_void_p)
        self.program = self.declare("program", c_void_p, c_char_p, c_void_p, c_int)
        self.foresee = self.declare("foresee", c_int, c_void_p, c_void_p, c_void_p)
        self.runner = self.declare("runner", c_void_p, c_void_p, c_void_p, c_bool)
        self.run = self.declare("run", c_int, c_void_p, c_void_p, c_void_p, c_bool, c_void_p, c_char_p)
        self.deliver = self.declare("deliver", c_int, c_void_p, c_int, c_void_p)
        self.queue = self.declare("queue", c_void_p, c_void_p)
        self.staging = self.declare("staging", c_void_p)
        self.staged_image = self.declare("staged_image", c_void_p, c_void_p)
        self.move = self.declare("move", c_int, c_void_p, c_void_p, c_int, c_bool)
        self.pin = self.declare("pin", c_void_p, c_void_p, c_size_t)
        self.pinned_data = self.declare("pinned_data", c_void_p, c_void_p)
        self.array_memory = self.declare("array_memory", c_void_p, c_void_p, c_size_t)
        self.array_address = self.declare("array_address", c_void_p, c_void_p)
        self.managed_tensor = self.declare("managed_tensor", c_void_p, c_void_p, c_char_p, c_char_p)
        self.destroy_capsule = self.declare("destroy_capsule", None, c_void_p)
        self.cross = self.declare("cross", c_int, c_void_p, c_void_p, c_size_t, c_bool, c_char_p)
        self.array_pool = self.declare("array_pool", c_void_p)

    def declare(self, name: str, returns: Any, *takes: Any) -> Callable[..., Any]:
        function = getattr(self._library, "tapibench_" + name)
        function.restype, function.argtypes = returns, takes
        return function  # type: ignore[no-any-return]

    def require(self, status: int) -> None:
        if status != 0:
            raise (Refused if status == REFUSED else RuntimeError)(self.error().decode(errors="replace"))

    def load_program(self, text: str, sources: Sequence[str]) -> Handle:
        texts = (c_char_p * len(sources))(*(source.encode() for source in sources))
        return Handle(self, self.program(text.encode(), texts, len(sources)))


class Handle:
    """Owns one of the library's objects, and stands for it in calls."""
    may_free = True  # Not in a forked child, where the driver is dead, nor while Python ends.

    def __init__(self, library: Library, address: int | None) -> None:
        self._free, self._as_parameter_, self._process = library.free, c_void_p(address), os.getpid()
        library.require(0 if address else -1)

    def __del__(self, process_id: Callable[[], int] = os.getpid) -> None:
        if self.may_free and self._process == process_id():
            self._free(self._as_parameter_)
