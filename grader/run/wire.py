"""How values come back from student code: as data only, bounded in size, and never trusted."""

import json
import math
import struct
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import chain, groupby
from typing import IO, Any

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from grader.run.calls import After
from grader.run.trees import MAX_BITS, MAX_DEPTH, Rebuilder, TooLarge, flatten
from grader.text import excerpt

MAX_REPLY = 2**21  # bytes, for all the calls of one check
MAX_ITEMS = 50_000  # values. An array or a long list of numbers counts as one.
MAX_TEXT = 500  # characters of an error's message, or of a line of code
_LENGTH = struct.Struct("<I")
_DTYPES = {np.dtype(code).str for code in "?bhiqBHIQefdFD"}
_NUMBERS = {float, int, np.float64, np.float32, np.int64, np.int32}
_SEQUENCES: dict[str, Any] = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}
# A sequence longer than this sends its numbers in blocks, which is much quicker than one by one.
_SHORT = 8


class Garbled(Exception):
    """A reply is not one that the grader's own code could have sent."""


@dataclass(frozen=True)
class Opaque:
    """A returned object that is not data."""

    type_name: str


def frame(message: bytes) -> bytes:
    return _LENGTH.pack(len(message)) + message


def read_frame(stream: IO[bytes], limit: float = MAX_REPLY) -> bytes:
    header = stream.read(_LENGTH.size)
    if len(header) < _LENGTH.size:
        raise EOFError
    (length,) = _LENGTH.unpack(header)
    if length > limit:
        raise Garbled
    message = stream.read(length)
    if len(message) < length:
        raise EOFError
    return message


class Encoder:
    """Builds one reply: JSON, followed by the bytes of the arrays that it mentions."""

    def __init__(self) -> None:
        self._arrays: list[bytes] = []
        self._items = 0

    def pack(self, message: object) -> bytes:
        reply = frame(json.dumps(message).encode()) + b"".join(self._arrays)
        if len(reply) > MAX_REPLY:
            raise TooLarge
        return reply

    def encode(self, value: Any, depth: int = 0) -> Any:
        self._items += 1
        if self._items > MAX_ITEMS or depth > MAX_DEPTH:
            raise TooLarge
        if isinstance(value, np.ndarray):
            if value.dtype.kind in "biufc" and value.ndim:
                return self._array(value)
            return self.encode(value.tolist(), depth + 1)
        if isinstance(value, float | np.floating | Decimal):
            return float(value)
        if value is None or isinstance(value, bool | np.bool_):
            return None if value is None else bool(value)
        if isinstance(value, int | np.integer):
            if int(value).bit_length() > MAX_BITS:
                raise TooLarge
            return int(value)
        if isinstance(value, complex | np.complexfloating):
            return ["complex", float(value.real), float(value.imag)]
        if isinstance(value, str):
            if len(value) > MAX_REPLY:
                raise TooLarge
            return value
        if isinstance(value, list | tuple | deque):
            return ["tuple" if isinstance(value, tuple) else "list", list(self._entries(value, depth + 1))]
        if isinstance(value, set | frozenset):
            kind = "set" if isinstance(value, set) else "frozenset"
            return [kind, [self.encode(item, depth + 1) for item in value]]
        if isinstance(value, Mapping):
            return ["dict", [[self.encode(part, depth + 1) for part in item] for item in value.items()]]
        if isinstance(value, After):
            return ["after", self.encode(value.returned, depth + 1), self.encode(value.arguments, depth + 1)]
        if isinstance(value, sp.Basic | sp.MatrixBase | Fraction):
            return ["expression", flatten(sp.Rational(value) if isinstance(value, Fraction) else value)]
        if hasattr(type(value), "_mpf_"):
            return float(value)
        return ["opaque", type(value).__name__]

    def _array(self, array: NDArray[Any]) -> Any:
        if array.nbytes > MAX_REPLY:
            raise TooLarge
        if array.dtype.str not in _DTYPES:
            array = array.astype({"f": float, "c": complex}.get(array.dtype.kind, int))
        self._arrays.append(np.asarray(array).tobytes())
        return ["array", array.dtype.str, array.shape]

    def _entries(self, items: Any, depth: int) -> Iterator[Any]:
        """A sequence's items. A long stretch of similar ones, such as a path after its start, is one entry."""
        if len(items) > MAX_ITEMS:
            raise TooLarge
        for kind, group in groupby(items, _kind) if len(items) > _SHORT else [(None, items)]:
            stretch = list(group)
            if kind and len(stretch) > _SHORT and (block := self._block(stretch)):
                yield block
            else:
                yield from (self.encode(item, depth) for item in stretch)

    def _block(self, items: list[Any]) -> Any:
        """Items of one kind as one array, with what is needed to take it apart again. None if they do not fit one."""
        first = items[0]
        if isinstance(first, np.ndarray):
            if first.nbytes * len(items) > MAX_REPLY:
                raise TooLarge
            return ["arrays", self._array(np.array(items))]
        is_row = isinstance(first, list | tuple)
        if is_row and 8 * len(first) * len(items) > MAX_REPLY:
            raise TooLarge
        numbers = list(chain.from_iterable(items)) if is_row else items
        types = set(map(type, numbers))
        if not (types and types <= _NUMBERS):
            return None
        has_whole = any(issubclass(kind, int | np.integer) for kind in types)
        whole = [isinstance(number, int | np.integer) for number in numbers] if has_whole else []
        if any(is_whole and abs(int(n)) > 2**53 for n, is_whole in zip(numbers, whole, strict=False)):
            return None
        values = np.array(numbers, float).reshape(len(items), -1)
        row = type(first).__name__ if is_row else None
        return ["numbers", row, self._array(values), self._array(np.array(whole, bool))]


def _kind(item: Any) -> object:
    """Equal for neighbours that may share a block, and None for an item that goes alone."""
    kind = type(item)
    if kind is np.ndarray:
        return (item.dtype, item.shape) if item.ndim and item.size and item.dtype.kind in "biufc" else None
    if kind is list or kind is tuple:
        return kind, len(item)
    return "number" if kind in _NUMBERS else None


class Decoder:
    """Reads one reply. Whatever the bytes, it gives plain values or raises Garbled or TooLarge.

    Strings come back as they were written, so whoever shows one must pass it through `text.visible`.
    """

    def __init__(self, reply: bytes, vocabulary: Mapping[str, Any]) -> None:
        try:
            end = _LENGTH.size + _LENGTH.unpack_from(reply)[0]
            self.message: Any = json.loads(reply[_LENGTH.size : end])
        except (struct.error, ValueError, RecursionError) as error:
            raise Garbled from error
        self._reply, self._offset = reply, end
        self._items = self._block_rows = 0
        self._rebuild = Rebuilder(vocabulary)

    def decode(self, data: Any) -> Any:
        try:
            return self._decode(data, 0)
        except TooLarge:
            raise
        except (MemoryError, RecursionError) as error:
            raise TooLarge from error
        except Exception as error:  # SymPy's constructors raise all kinds.
            raise Garbled from error

    def _decode(self, data: Any, depth: int) -> Any:
        self._items += 1
        if self._items > MAX_ITEMS or depth > MAX_DEPTH:
            raise TooLarge
        match data:
            case int() if data.bit_length() > MAX_BITS:
                raise TooLarge
            case None | float() | int() | str():
                return data
            case ["array", *_]:
                return self._array(data)
            case ["complex", float(real), float(imaginary)]:
                return complex(real, imaginary)
            case ["list" | "tuple" as kind, list(entries)]:
                return _SEQUENCES[kind](chain.from_iterable(self._entry(e, depth + 1) for e in entries))
            case ["set" | "frozenset" as kind, list(items)]:
                return _SEQUENCES[kind](self._key(item, depth + 1) for item in items)
            case ["dict", list(items)]:
                return {self._key(key, depth + 1): self._decode(value, depth + 1) for key, value in items}
            case ["after", returned, ["dict", _] as arguments]:
                return After(self._decode(returned, depth + 1), self._decode(arguments, depth + 1))
            case ["expression", tree]:
                return self._rebuild(tree)
            case ["opaque", str(name)]:
                return Opaque(excerpt(name, 60))
        raise ValueError("not an encoded value")

    def _array(self, data: Any) -> NDArray[Any]:
        match data:
            case ["array", str(dtype), list(shape)] if (
                dtype in _DTYPES and 1 <= len(shape) <= 32 and all(type(n) is int and n >= 0 for n in shape)
            ):
                # An empty array takes no bytes, however many rows it claims to have.
                if math.prod(filter(None, shape)) > (MAX_REPLY if all(shape) else MAX_ITEMS):
                    raise TooLarge
                array: NDArray[Any] = np.frombuffer(self._reply, dtype, math.prod(shape), self._offset)
                self._offset += array.nbytes
                return (array.view(np.uint8) != 0 if array.dtype == bool else array.copy()).reshape(shape)
        raise ValueError("not an encoded array")

    def _entry(self, data: Any, depth: int) -> list[Any]:
        """The items that one entry of a sequence stands for."""
        match data:
            case ["arrays", stacked]:
                return list(self._rows(stacked))
            case ["numbers", None | "list" | "tuple" as row, values, whole]:
                table, is_whole = self._rows(values), self._array(whole)
                if table.ndim != 2 or table.dtype != float or is_whole.dtype != bool:
                    raise ValueError("not a block of numbers")
                if is_whole.size:
                    is_whole, floats, table = is_whole.reshape(table.shape), table, table.astype(object)
                    table[is_whole] = list(map(int, floats[is_whole].tolist()))
                return list(map(_SEQUENCES[row], table.tolist()) if row else table.ravel().tolist())
        return [self._decode(data, depth)]

    def _rows(self, data: Any) -> NDArray[Any]:
        array = self._array(data)
        if array.ndim < 2 or not array.size:
            raise ValueError("not a block")
        self._block_rows += len(array)
        if self._block_rows > MAX_REPLY // 8:
            raise TooLarge
        return array

    def _key(self, data: Any, depth: int) -> Any:
        """A dict's key or a set's member. A hashable dict or list of the student's own arrives unhashable."""
        value = self._decode(data, depth)
        try:
            hash(value)
        except TypeError:
            return Opaque(type(value).__name__)
        return value
