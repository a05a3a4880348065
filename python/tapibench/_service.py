"""What a process has once: the library, the devices, the compiler, and the thread that waits for those."""
from __future__ import annotations

import _thread
import atexit
import os
import queue
import threading
import weakref
from concurrent.futures import Future
from typing import Any, Callable, NamedTuple

from ._binding import Handle, Library
from ._server import Server

LONGEST_BUILD_S = 20
AFTER_FORK = "this process was forked after its parent had opened the device, and no driver survives that"


class NoDevice(RuntimeError):
    """Its text says why there is none."""


class Device(NamedTuple):
    number: int
    name: str
    label: str
    context: int
    keeps_denormals: bool
    cuda_index: int  # Negative on OpenCL.

    @property
    def is_cuda(self) -> bool:
        return self.cuda_index >= 0


def device_of_opencv() -> str:
    """Asks for the device that OpenCV would choose, unless `accelerate` was told to use CUDA's."""
    if "TAPIBENCH_ACCELERATE_CUDA" in os.environ:
        return "cuda:" + os.environ["TAPIBENCH_ACCELERATE_CUDA"]
    return "opencv=" + os.environ.get("OPENCV_OPENCL_DEVICE", "")


class Service:
    def __init__(self, is_driver_dead: bool = False) -> None:
        self.has_loaded_driver = self.is_driver_dead = is_driver_dead
        self.is_ending = False
        self.servers: weakref.WeakSet[Server] = weakref.WeakSet()
        self.in_driver = threading.RLock()  # Held while a device is opened or kernels are built.
        self._lock = threading.RLock()
        self._library: Library | None = None
        self._compiler: Server | None = None
        self._devices: dict[tuple[str, int], Device | str] = {}
        self._tasks: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]]] | None = None

    def library(self) -> Library:
        with self._lock:
            self._library = self._library or Library()
            return self._library

    def start_server(self) -> Server:
        server = Server()
        self.servers.add(server)
        server.ops()
        return server

    def compiler(self) -> Server:
        """If a segment has crashed it, another is started for the rest."""
        with self._lock:
            if self._compiler is None or (self._compiler.has_ended() and not self.is_ending):
                self._compiler = self.start_server()
            return self._compiler

    def device(self, wanted: str, adopted: int = 0) -> Device:
        """Opens it, if need be; with `adopted`, in that OpenCL context of the program's. Raises NoDevice."""
        with self.in_driver:
            if (wanted, adopted) not in self._devices:
                try:
                    self._devices[wanted, adopted] = self._open(wanted, adopted)
                except (RuntimeError, OSError) as error:
                    self._devices[wanted, adopted] = str(error)
        device = self._devices[wanted, adopted]
        if isinstance(device, str):
            raise NoDevice(device)
        return device

    def _open(self, wanted: str, adopted: int) -> Device:
        if self.is_driver_dead:
            raise NoDevice(AFTER_FORK)
        found = self.compiler().ask({"ask": "device", "wanted": wanted})[0]
        for (_, its_adopted), device in self._devices.items():
            if isinstance(device, Device) and device.number == found["index"] and adopted in (0, its_adopted):
                return device
        library = self.library()
        self.has_loaded_driver = True
        context = library.open(os.fsencode(found["runtime"]), found["index"], found["cuda_index"],
                               found["name"].encode(), adopted)
        library.require(0 if context else -1)
        return Device(found["index"], found["name"], found["label"], context, library.keeps_denormals(context),
                      found["cuda_index"])

    def in_background(self, task: Callable[[], Any]) -> Future[Any]:
        """Tasks run in their order. Python does not wait for them when it ends."""
        future: Future[Any] = Future()
        with self._lock:
            if self._tasks is None:
                self._tasks = queue.SimpleQueue()
                # A program may join every thread that `threading` knows of.
                _thread.start_new_thread(self._work, (self._tasks,))
            self._tasks.put((future, task))
        return future

    @staticmethod
    def _work(tasks: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]]]) -> None:
        while True:
            future, task = tasks.get()
            try:
                future.set_result(task())
            except Exception as error:
                future.set_exception(error)
            del future, task


_service = Service()


def service() -> Service:
    return _service


def _after_fork_in_child() -> None:
    global _service
    for server in _service.servers:
        server.let_go()
    _service = Service(_service.has_loaded_driver)


def _before_exit() -> None:
    """A thread that is in the driver or in cv2 while their libraries are taken down would crash."""
    Handle.may_free = False
    _service.is_ending = True
    _service.in_driver.acquire(timeout=LONGEST_BUILD_S)
    for server in _service.servers:
        server.stop()


os.register_at_fork(after_in_child=_after_fork_in_child)
atexit.register(_before_exit)
