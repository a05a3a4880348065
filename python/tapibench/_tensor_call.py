"""A loaded pipeline's call on PyTorch's tensors, made again with others of the same shapes.

The kernels of such a call take a few microseconds, so Python must do little more than give them new addresses.
"""
from __future__ import annotations

import ctypes
from typing import Any, NamedTuple, Sequence

from ._binding import ORDERING, SLOT, STREAM, Handle, Library, Slot, pack
from ._device_arrays import current_stream_of

WORDS_IN_SLOT = SLOT.size // ctypes.sizeof(ctypes.c_void_p)
ADDRESS_WORD = WORDS_IN_SLOT - 1  # Slot.on_device is its last member.
PLAIN_TYPES = (int, float)


class _Tensor(NamedTuple):
    place: int  # Among the call's arguments, or its results.
    word: int  # Of its address, among those of all the slots.
    shape: Any
    dtype: Any


def _words_of(packed: Any) -> Any:
    return (ctypes.c_void_p * (len(packed) // ctypes.sizeof(ctypes.c_void_p))).from_buffer(packed)


def is_plain(value: Any) -> bool:
    """Whether it is a number or a tuple of numbers, and so cannot change."""
    return type(value) in PLAIN_TYPES or (type(value) is tuple and all(type(item) in PLAIN_TYPES for item in value))


class TensorCall:
    def __init__(self, library: Library, runner: Handle, arguments: Sequence[Any], given: Sequence[int],
                 inputs: Sequence[Slot], outputs: Sequence[Slot], results: Sequence[Any], held: Any) -> None:
        """Of a call that has just run. `given` has each argument's input. `held` keeps what the slots point to."""
        def described(place: int, slot: int, tensor: Any) -> _Tensor:
            return _Tensor(place, slot * WORDS_IN_SLOT + ADDRESS_WORD, tensor.shape, tensor.dtype)

        self._library, self._runner, self._held = library, runner, held
        self._count = len(arguments)
        self._plain = [(place, value) for place, value in enumerate(arguments) if is_plain(value)]
        self._tensors = [described(place, given[place], value) for place, value in enumerate(arguments)
                         if not is_plain(value)]
        self._results = [described(place, place, result) for place, result in enumerate(results)]
        self._type, self._device = type(results[0]), results[0].get_device()
        self._inputs, self._outputs = pack(inputs), pack(outputs)
        self._input_words, self._output_words = _words_of(self._inputs), _words_of(self._outputs)

    def make(self, arguments: Sequence[Any]) -> Any:
        """Returns None, and does nothing, unless the arguments are like those of that call."""
        if len(arguments) != self._count:
            return None
        for place, value in self._plain:
            if not is_plain(arguments[place]) or arguments[place] != value:
                return None
        for place, word, shape, dtype in self._tensors:
            tensor = arguments[place]
            if not (type(tensor) is self._type and tensor.shape == shape and tensor.dtype is dtype
                    and tensor.is_cuda and tensor.get_device() == self._device and tensor.is_contiguous()):
                return None
            self._input_words[word] = tensor.data_ptr()
        results = []
        for _, word, shape, dtype in self._results:
            results.append(tensor.new_empty(shape, dtype=dtype))
            self._output_words[word] = results[-1].data_ptr()
        ordering = ORDERING.pack(STREAM, current_stream_of(self._device))
        self._library.require(self._library.run(self._runner, self._inputs, self._outputs, False, None, ordering))
        return results[0] if len(results) == 1 else tuple(results)
