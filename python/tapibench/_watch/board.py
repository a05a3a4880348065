"""What becomes of the calls that the package swaps, through src/watch/binding/board_exports.cpp."""
from __future__ import annotations

from ctypes import c_bool, c_char_p, c_double, c_int, c_size_t, c_void_p
from enum import IntEnum

from .._service import service


class Status(IntEnum):
    """result::SwapStatus."""
    SWAPPED, SLOWER, UNCOVERED, DIFFERS, FAILED = range(5)


class Board:
    def __init__(self, folder: bytes) -> None:
        declare = service().library().declare
        self.count_call = declare("count_call", None, c_void_p)
        self.count_swap = declare("count_swap", None, c_void_p, c_bool, c_double)
        self.set_verdict = declare("set_verdict", None, c_void_p, c_int, c_char_p, c_double, c_double, c_bool)
        self._name_device = declare("name_device", None, c_void_p, c_char_p)
        self._add_row = declare("add_row", c_void_p, c_void_p, c_char_p, c_size_t, c_char_p)
        self._add_swapped = declare("add_swapped", None, c_void_p, c_void_p)
        self._lets_swap = declare("lets_swap", c_bool, c_void_p, c_void_p)
        self._address = declare("board", c_void_p, c_char_p)(folder)

    def add_row(self, place: bytes, described_input: str) -> int | None:
        """None if there is no room, or if tapibench has ended."""
        row: int | None = self._address and self._add_row(self._address, place, len(place), described_input.encode())
        return row

    def name_device(self, name: str) -> None:
        self._name_device(self._address, name.encode())

    def add_swapped(self, row: int) -> None:
        self._add_swapped(self._address, row)

    def lets_swap(self, row: int) -> bool:
        """Whole frames are timed with and without the swaps."""
        return bool(self._lets_swap(self._address, row))
