"""Pipeline files as callables."""
from __future__ import annotations

import ctypes
import os
import threading
import weakref
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Mapping, Sequence

import numpy as np

from . import _binding
from ._arrays import DEPTH_OF, DTYPES, Array, has_dense_rows, image_shape, sides_of, type_name
from ._binding import Handle, Slot, image_slot, numbers_slot, pack, unpack
from ._device_arrays import Exchange, OnDevice, TorchExchange, cuda_index_of, exchange_for
from ._pool import result_array
from ._service import AFTER_FORK, service
from ._tensor_call import TensorCall, is_plain

MOST_IN_FLIGHT = 4
MOST_NUMBERS = 64
COUNTS = {"int": 1, "real": 1, "point": 2, "rect": 4, "scalar": 4}


def load(path: str | os.PathLike[str], *, device: str | None = None, params: Mapping[str, Any] | None = None,
         any_size: bool = False, starts: Mapping[str, Array] | None = None, on_device: bool = False) -> Pipeline:
    """Compiles a pipeline file, or a bundled pipeline by its name, and checks its kernels on the device.

    `device`, `params` and `any_size` are as `tapibench export` takes --device, --set and --any-size. `starts` gives
    resident inputs and states, by name, in place of the file's own. On CUDA, the images that it returns stay on the
    device if one that it is given is there, and with `on_device` always. Raises ValueError for a bad file, and
    RuntimeError if there is no device or the kernels are wrong on it.
    """
    wanted = device or ("cuda" if on_device else "auto")
    return Pipeline(os.fsdecode(path), wanted, params or {}, any_size, starts or {}, on_device)


class Job:
    """A frame in flight."""

    def __init__(self, future: Future[Any]) -> None:
        self._future = future

    def done(self) -> bool:
        return self._future.done()

    def wait(self) -> Any:
        """Returns what a plain call would have, or raises what it would have."""
        return self._future.result()


class _Frame:
    """One call's arrays, and how the runtime sees them."""

    def __init__(self) -> None:
        self.inputs: list[Slot] = []
        self.outputs: list[Slot] = []
        self.results: list[Array | None] = []
        self.held: list[Array] = []
        self.sides: list[tuple[int, ...]] = []
        self.exchange: Exchange | None = None  # If its images are to stay on the device.


class Pipeline:
    """Takes a pipeline's inputs and then its arguments, and returns its output, or a tuple of several.

    States carry over from call to call. Calls from several threads take turns.
    """

    def __init__(self, path: str, device: str, params: Mapping[str, Any], any_size: bool,
                 starts: Mapping[str, Array], on_device: bool) -> None:
        self._service = service()
        self._device = self._service.device(device)
        if on_device and not self._device.is_cuda:
            raise ValueError(f"on_device needs CUDA, and the device is {self._device.label}")
        self._on_device = on_device
        self._library = self._service.library()
        self._server = self._service.start_server()
        weakref.finalize(self, self._server.close)
        sets = [f"{key}={'x'.join(map(str, value)) if isinstance(value, tuple) else value}"
                for key, value in params.items()]
        loaded, self._firsts = self._server.ask({"ask": "load", "path": path, "sets": sets, "any_size": any_size,
                                                 "device": self._device.number})
        self._any_size, self._inputs, self._outputs = any_size, loaded["inputs"], loaded["outputs"]
        self._has_calls = loaded["has_calls"]
        if not self._has_calls:
            self._server.close()
        self._given = [i for i, one in enumerate(self._inputs) if one["role"] not in ("fill", "state", "resident")]
        self.name: str = loaded["name"]
        self.parameters: list[str] = [self._inputs[i]["name"] for i in self._given]
        self.outputs: list[str] = [output["name"] for output in self._outputs]
        self._take_starts(starts)
        self._program = self._library.load_program(loaded["program"], loaded["sources"])
        self._runner = Handle(self._library, self._library.runner(self._device.context, self._program, False))
        self._sides: list[tuple[int, ...]] | None = None  # Of the last frame that has run.
        self._foreseen: tuple[Any, list[Slot], list[Slot]] = (None, [], [])  # The last sizes and numbers, and theirs.
        self._lock = threading.Lock()
        self._stream: _Stream | None = None
        self._repeatable: TensorCall | None = None  # Repeats the last call faster, if that was on tensors.

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        if self._repeatable and not named and self._service is service():
            with self._lock:
                results = self._repeatable and self._repeatable.make(arguments)
            if results is not None:
                return results
        frame = self._prepare(arguments, named)
        with self._lock:
            if self._stream:
                self._stream.wait()
            self._repeatable = None
            self._run(frame)
            self._repeatable = None if named else self._as_tensor_call(frame, arguments)
        return self._returned(frame)

    def _as_tensor_call(self, frame: _Frame, arguments: Sequence[Any]) -> TensorCall | None:
        if (not isinstance(frame.exchange, TorchExchange) or self._has_calls
                or not all([slot.on_device for slot in frame.outputs])
                or not all([is_plain(one) or frame.inputs[index].on_device
                            for index, one in zip(self._given, arguments)])):
            return None
        return TensorCall(self._library, self._runner, arguments, self._given, frame.inputs, frame.outputs,
                          frame.results, [array for array in frame.held if isinstance(array, np.ndarray)])

    def submit(self, *arguments: Any, **named: Any) -> Job:
        """Starts a call. One frame's upload overlaps another's kernels, and a third's download.

        Frames finish in order. It blocks while four are in flight. Leave the inputs unchanged until `wait`.
        """
        frame = self._prepare(arguments, named)
        if frame.exchange:
            raise ValueError("submit is for images on the host; with those on the device, make a plain call")
        with self._lock:
            self._repeatable = None
            self._stream = self._stream or _Stream(self._library, self._device.context)
            return Job(self._stream.submit(frame, self))

    def _take_starts(self, starts: Mapping[str, Array]) -> None:
        kept = {one["name"]: i for i, one in enumerate(self._inputs) if i not in self._given}
        for name, start in starts.items():
            if name not in kept:
                raise ValueError(f"{self.name} has no resident input or state {name!r}; it has {', '.join(kept)}")
            if cuda_index_of(start) is not None:
                raise TypeError(f"{self.name}: the start of {name} must be a NumPy array, on the host")
            self._firsts[kept[name]] = np.array(self._image_for(kept[name], start))
            self._inputs[kept[name]]["role"] = "resident"

    def _image_for(self, index: int, given: Any) -> Any:
        def describe(image: Array) -> str:
            rows, cols, channels = sides_of(image)
            return f"{cols}x{rows} {type_name(image.dtype, channels) if image.dtype in DEPTH_OF else image.dtype}"

        name, first = self._inputs[index]["name"], self._firsts[index]
        if not isinstance(given, (np.ndarray, OnDevice)) or len(given.shape) not in (2, 3) or 0 in given.shape:
            raise TypeError(f"{self.name}: {name} must be an image of {describe(first)}, as a NumPy array or on CUDA")
        if given.dtype != first.dtype or sides_of(given)[2] != sides_of(first)[2]:
            raise ValueError(f"{self.name}: {name} must be {describe(first)}, got {describe(given)}")
        if not self._any_size and given.shape[:2] != first.shape[:2]:
            raise ValueError(f"{self.name}: {name} must be {describe(first)}, got {describe(given)}; load the pipeline "
                             "with other params, or with any_size=True")
        return given if isinstance(given, OnDevice) or has_dense_rows(given) else np.ascontiguousarray(given)

    def _numbers_for(self, index: int, given: Any) -> Array:
        name, role, first = self._inputs[index]["name"], self._inputs[index]["role"], self._firsts[index]
        if np.asarray(given).dtype.kind not in "buif":
            raise TypeError(f"{self.name}: {name} must be of the type {role}, got {given!r}")
        numbers = np.array(given, float, order="C")
        if role == "matrix":
            if numbers.shape != first.shape:
                raise ValueError(f"{self.name}: {name} must have the shape {first.shape}, got {numbers.shape}")
            return numbers
        if role == "scalar" and numbers.size < COUNTS[role]:  # As in a pipeline, one bare number is for all channels.
            numbers = np.full(4, numbers) if numbers.ndim == 0 else np.append(numbers, [0] * (4 - numbers.size))
        is_whole = role in ("real", "scalar") or bool(np.all((numbers == np.rint(numbers)) & (abs(numbers) < 2 ** 31)))
        if numbers.size != COUNTS[role] or not is_whole:
            raise ValueError(f"{self.name}: {name} must be of the type {role}, got {given!r}")
        if any(numbers.flat[i] != first.flat[i] for i in self._inputs[index]["fixed_elements"]):
            raise ValueError(f"{self.name}: {name} changes the size of a view, which takes any_size=True")
        return numbers

    def _content_for(self, index: int, wanted: Slot) -> Array:
        role, first = self._inputs[index]["role"], self._firsts[index]
        if (wanted.rows, wanted.cols) == first.shape[:2]:
            return first
        if role == "resident":
            raise ValueError(f"{self.name}: at this size, {self._inputs[index]['name']} would have to be "
                             f"{wanted.cols}x{wanted.rows}")
        return np.full((wanted.rows, wanted.cols, *first.shape[2:]), first[0, 0] if role == "fill" else 0, first.dtype)

    def _prepare(self, arguments: Sequence[Any], named: Mapping[str, Any]) -> _Frame:
        if self._service is not service():
            raise RuntimeError(AFTER_FORK)
        if len(arguments) > len(self.parameters) or set(named) != set(self.parameters[len(arguments):]):
            raise TypeError(f"{self.name} takes {', '.join(self.parameters)}")
        given = dict(zip(self._given, [*arguments, *(named[name] for name in self.parameters[len(arguments):])]))
        frame = _Frame()
        frame.exchange = self._take_device_arrays(given)
        numbers = []
        for index, one in enumerate(self._inputs):
            if index not in given:
                frame.inputs.append(image_slot(self._firsts[index], _binding.CONTENT)._replace(data=0))
            elif one["role"] == "image":
                image = self._image_for(index, given[index])
                frame.held.append(image)
                frame.sides.append(image.shape[:2])
                frame.inputs.append(_slot_on_device(image) if isinstance(image, OnDevice) else image_slot(image))
            else:
                array = self._numbers_for(index, given[index])
                frame.held.append(array)
                numbers.append(array.tobytes())
                is_matrix = one["role"] == "matrix"
                frame.inputs.append(image_slot(array, _binding.MATRIX) if is_matrix else numbers_slot(array))
        self._make_outputs(frame, self._foresee(frame, (frame.sides, numbers)))
        return frame

    def _take_device_arrays(self, given: dict[int, Any]) -> Exchange | None:
        """Replaces each array on the device in `given`: an image by its OnDevice, and numbers by a copy."""
        places = {index: cuda_index for index, value in given.items()
                  if (cuda_index := cuda_index_of(value)) is not None}
        if not places and not self._on_device:
            return None
        exchange = exchange_for(self._device, [given[index] for index in places]) if self._device.is_cuda else None
        for index, cuda_index in places.items():
            if exchange is None or cuda_index != self._device.cuda_index:
                raise ValueError(f"{self.name}: {self._inputs[index]['name']} is in CUDA's memory, so load the "
                                 f'pipeline with device="cuda:{cuda_index}"')
            taken = exchange.take(given[index])
            given[index] = taken if self._inputs[index]["role"] == "image" else exchange.download(taken)
        return exchange

    def _foresee(self, frame: _Frame, sizes_and_numbers: Any) -> list[Slot]:
        """Gives the resident inputs their shapes. Returns the outputs', where those do not depend on the pixels."""
        known, inputs, outputs = self._foreseen
        if known != sizes_and_numbers:
            packed_inputs = pack(frame.inputs)
            packed_outputs = pack([Slot(role=_binding.IMAGE if one["holds"] == "image" else _binding.NUMBERS)
                                   for one in self._outputs])
            self._library.require(self._library.foresee(self._program, packed_inputs, packed_outputs))
            inputs, outputs = unpack(packed_inputs), unpack(packed_outputs)
            self._foreseen = sizes_and_numbers, inputs, outputs
        if len(inputs) > len(self._given):
            frame.inputs = [own if index in self._given else inputs[index] for index, own in enumerate(frame.inputs)]
        return outputs

    def _make_outputs(self, frame: _Frame, shapes: list[Slot]) -> None:
        for one, slot in zip(self._outputs, shapes):
            result: Any
            if one["holds"] != "image":
                result = np.empty(MOST_NUMBERS)
                frame.outputs.append(numbers_slot(result))
            elif slot.cols == 0:
                result = None
                frame.outputs.append(Slot())
            elif frame.exchange:
                result, address = frame.exchange.empty(_shape_of(one, slot), DTYPES[slot.depth])
                step = slot.cols * slot.channels * slot.element_bytes
                frame.outputs.append(slot._replace(data=0, step=step, role=_binding.IMAGE, staged=0, on_device=address))
            else:
                result = _image_like(slot)
                frame.outputs.append(image_slot(result))
            frame.results.append(result)

    def _run(self, frame: _Frame) -> None:
        starts_anew = frame.sides != self._sides
        if starts_anew:
            self._sides = None
            for index, slot in enumerate(frame.inputs):
                if slot.role == _binding.CONTENT:
                    frame.held.append(self._content_for(index, slot))
                    frame.inputs[index] = image_slot(frame.held[-1], _binding.CONTENT)
            if self._has_calls:
                self._server.ask({"ask": "start anew"})
        failures: list[BaseException] = []
        make_call = None
        if self._has_calls:
            make_call = _binding.MakeCall(lambda *call: self._make_call(frame, failures, *call))
        outputs = pack(frame.outputs)
        status = self._library.run(self._runner, pack(frame.inputs), outputs, starts_anew, make_call,
                                   frame.exchange.ordering if frame.exchange else _binding.ON_OWN_QUEUE)
        if failures:
            raise failures[0]
        self._library.require(status)
        self._sides = frame.sides
        if all([slot.on_device for slot in frame.outputs]):
            return
        for index, slot in enumerate(unpack(outputs)):
            if not slot.on_device:
                frame.results[index] = self._result(index, slot, frame.results[index])
            if frame.exchange and not slot.on_device and self._outputs[index]["holds"] == "image":
                frame.results[index] = frame.exchange.upload(frame.results[index])

    def _make_call(self, frame: _Frame, failures: list[BaseException], index: int, reads: int, read_count: int,
                   results: int, result_count: int) -> int:
        try:
            slots = [slot for address, count in ((reads, read_count), (results, result_count))
                     for slot in unpack(ctypes.string_at(address, count * _binding.SLOT.size))]
            reply, made = self._server.ask({"ask": "call", "call": index}, [_array_at(slot) for slot in slots])
            frame.held += made
            ctypes.memmove(results, pack([numbers_slot(array) if is_numbers else image_slot(array)
                                          for array, is_numbers in zip(made, reply["is_numbers"])]),
                           result_count * _binding.SLOT.size)
        except BaseException as error:  # It cannot pass through the library.
            failures.append(error)
        return len(failures)

    def _result(self, index: int, slot: Slot, made: Array | None) -> Any:
        output = self._outputs[index]
        if output["holds"] in ("list", "contours"):
            column = self._server.ask({"ask": "list", "output": index})[1][0]
            rows = column.reshape(len(column), sides_of(column)[2])
            if output["holds"] == "list":
                return rows
            ends = np.flatnonzero(np.diff(rows[:, -1])) + 1
            return tuple(part[:, None, :2].copy() for part in np.split(rows, ends) if len(part))
        if made is None:
            made = _image_like(slot)
            self._library.require(self._library.deliver(self._runner, index, pack([image_slot(made)])))
        if output["holds"] == "numbers":
            return float(made[0]) if output["is_one_number"] else tuple(made[:slot.cols].tolist())
        return made.reshape(_shape_of(output, slot)) if output["planes"] else made

    @staticmethod
    def _returned(frame: _Frame) -> Any:
        return frame.results[0] if len(frame.results) == 1 else tuple(frame.results)


def _shape_of(output: dict[str, Any], slot: Slot) -> tuple[int, ...]:
    if not output["planes"]:
        return image_shape(slot.rows, slot.cols, slot.channels)
    images, channels = output["planes"]
    return images, channels, slot.rows // (images * channels), slot.cols


def _slot_on_device(image: OnDevice) -> Slot:
    rows, cols, channels = sides_of(image)
    return Slot(0, image.step, cols, rows, DEPTH_OF[image.dtype], channels, image.dtype.itemsize, _binding.IMAGE, 0,
                image.address)


def _image_like(slot: Slot) -> Array:
    return result_array(image_shape(slot.rows, slot.cols, slot.channels), DTYPES[slot.depth])


def _array_at(slot: Slot) -> Array:
    if slot.role == _binding.NUMBERS:
        return np.frombuffer(ctypes.string_at(slot.data, slot.cols * 8))
    pixel_bytes = slot.channels * slot.element_bytes
    if slot.rows == 0:
        return _image_like(slot)
    memory: Any = (ctypes.c_char * (slot.step * (slot.rows - 1) + slot.cols * pixel_bytes)).from_address(slot.data)
    return np.ndarray((slot.rows, slot.cols, slot.channels), DTYPES[slot.depth], memory,
                      strides=(slot.step, pixel_bytes, slot.element_bytes))


class _Stream:
    """Three threads, each with a queue of its own, which upload, run and download each frame in turn."""

    def __init__(self, library: _binding.Library, context: int) -> None:
        self._library = library
        self._threads = [ThreadPoolExecutor(1, "tapibench") for _ in range(3)]
        self._uploads, self._downloads = (Handle(library, library.queue(context)) for _ in range(2))
        self._flights: list[Future[Any]] = []
        self._staging: dict[tuple[int, bool, int], Handle] = {}  # By flight, side and place.
        self._count = 0

    def submit(self, frame: _Frame, pipeline: Pipeline) -> Future[Any]:
        if len(self._flights) == MOST_IN_FLIGHT:
            self._flights.pop(0).exception()
        self._count += 1
        self._stage(frame.inputs, True)
        self._stage(frame.outputs, False)
        uploaded = self._threads[0].submit(self._move, self._uploads, frame.inputs, True)

        def run() -> None:
            uploaded.result()
            pipeline._run(frame)
        ran = self._threads[1].submit(run)

        def download() -> Any:
            ran.result()
            self._move(self._downloads, frame.outputs, False)
            return pipeline._returned(frame)
        self._flights.append(self._threads[2].submit(download))
        return self._flights[-1]

    def wait(self) -> None:
        while self._flights:
            self._flights[0].exception()
            del self._flights[0]

    def _stage(self, slots: list[Slot], are_inputs: bool) -> None:
        for index, slot in enumerate(slots):
            if slot.role == _binding.IMAGE and slot.data:
                key = (self._count % MOST_IN_FLIGHT, are_inputs, index)
                if key not in self._staging:
                    self._staging[key] = Handle(self._library, self._library.staging())
                slots[index] = slot._replace(staged=self._library.staged_image(self._staging[key]))

    def _move(self, queue: Handle, slots: list[Slot], is_upload: bool) -> None:
        self._library.require(self._library.move(queue, pack(slots), len(slots), is_upload))
