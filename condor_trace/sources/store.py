"""Bytes that can be read at any offset: a file on disk, or input that was unpacked or mended."""

from __future__ import annotations

import io
import os
import weakref
from bisect import bisect_right
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import IO

from condor_trace.model.errors import TraceError
from condor_trace.sources.limits import MIB, UnusableFile

_TINY = 1 << 15
_MOST_KEPT = 24 * MIB
_BLOCK = 1 << 16
_COUNTING_STEP = 1 << 18


class LostFile(UnusableFile, TraceError):
    """A file on disk cannot be read, or no longer. Where its lines are already in use, that ends the question."""

    def __init__(self, path: str, cause: str) -> None:
        super().__init__(f"{path} {cause}")


class Store:
    _lines_before: list[int] | None = None
    _last_count = (0, 0)

    def __init__(self, size: int) -> None:
        self.size = size

    def read(self, offset: int, size: int) -> bytes:
        raise NotImplementedError

    def peek(self, offset: int, size: int) -> bytes:
        """A small read, from a cache, as neighbouring lines are cited together."""
        index, start = divmod(offset, _BLOCK)
        if start + size > _BLOCK or self.size <= _TINY:
            return self.read(offset, size)
        return _block(self, index)[start : start + size]

    def block_around(self, offset: int) -> tuple[bytes, int]:
        """Cached bytes, and the offset's index in them."""
        index, within = divmod(offset, _BLOCK)
        return _block(self, index), within

    def newlines_before(self, offset: int) -> int:
        last, lines = self._last_count
        index, within = divmod(offset, _BLOCK)
        if 0 <= offset - last <= within:  # as when events are listed in their order
            lines += _block(self, index).count(b"\n", within - (offset - last), within)
            self._last_count = (offset, lines)
            return lines
        counts = self._lines_before = self._lines_before or [0]
        while len(counts) <= offset // _COUNTING_STEP:
            data = self.read((len(counts) - 1) * _COUNTING_STEP, _COUNTING_STEP)
            counts.append(counts[-1] + len(data) - len(data.replace(b"\n", b"")))  # twice as fast as count()
        start, lines = offset - offset % _COUNTING_STEP, counts[offset // _COUNTING_STEP]
        if start <= self._last_count[0] <= offset:
            start, lines = self._last_count
        self._last_count = (offset, lines + self.peek(start, offset - start).count(b"\n"))
        return self._last_count[1]


@lru_cache(maxsize=64)
def _block(store: Store, index: int) -> bytes:
    return store.read(index * _BLOCK, _BLOCK)


class DiskFile(Store):
    """Read to the size that it had when found. It is opened for each read, as a pool has thousands."""

    def __init__(self, path: str, size: int, inode: int, kept: SmallFiles) -> None:
        self.size, self._inode, self._kept = size, inode, kept
        self._given = self._path = path

    def __reduce__(self) -> tuple[object, tuple[str, int, int]]:
        """A worker process that is sent a file again keeps its count of the lines."""
        return _same_file, (self._path, self.size, self._inode)

    def read(self, offset: int, size: int) -> bytes:
        if self.size <= _TINY:
            return self._kept[self][offset : offset + size]
        return self.read_from_disk(offset, size)

    def read_from_disk(self, offset: int, size: int) -> bytes:
        size = max(0, min(size, self.size - offset))
        try:
            with self._open() as file:
                file.seek(offset)
                data = file.read(size)
                if len(data) < size and os.fstat(file.fileno()).st_size < self.size:
                    raise LostFile(self._given, "shrank while it was being read")
                return data
        except OSError as error:
            raise LostFile(self._given, f"cannot be read: {error.strerror}") from error

    def _open(self) -> IO[bytes]:
        try:
            file = io.FileIO(self._path)
            if os.fstat(file.fileno()).st_ino == self._inode:
                return file
            file.close()
        except FileNotFoundError:
            pass
        # It was rotated since it was found.
        for path in Path(self._path).parent.iterdir():
            if path.lstat().st_ino == self._inode:
                self._path = str(path)
                return io.FileIO(path)
        raise LostFile(self._given, "was rotated away or removed while it was being read")


@lru_cache(maxsize=16)
def _same_file(path: str, size: int, inode: int) -> DiskFile:
    return DiskFile(path, size, inode, SmallFiles())


class SmallFiles(dict[DiskFile, bytes]):
    """Their bytes, as each is searched, identified and then read. Once it is full, the newest makes way."""

    _size = 0

    def __missing__(self, file: DiskFile) -> bytes:
        data = file.read_from_disk(0, file.size)
        if self._size > _MOST_KEPT:
            self._size -= len(self.popitem()[1])
        self[file] = data
        self._size += len(data)
        return data

    def clear(self) -> None:
        super().clear()
        self._size = 0


class Spool:
    """One nameless temporary file for all mended input of a run. Small input stays in memory."""

    _failure: str | None = None

    @cached_property
    def _file(self) -> IO[bytes]:
        import tempfile  # 7 ms, which clean logs need not pay

        file = tempfile.SpooledTemporaryFile(16 * MIB)  # noqa: SIM115
        weakref.finalize(self, _discard, file)
        return file

    def append(self, data: bytes) -> int:
        self._check()
        try:
            offset = self._file.seek(0, os.SEEK_END)
            self._file.write(data)
            self._file.flush()  # or a later read would be the one to fail
        except OSError as error:
            self._failure = error.strerror
        self._check()
        return offset

    def _check(self) -> None:
        """It is no fault of the file that is being unpacked, and no other would fare better."""
        if self._failure:
            import tempfile

            folder = tempfile.tempdir or "the temporary folder"
            raise TraceError(
                f"Input cannot be unpacked in {folder}: {self._failure}. Set TMPDIR to a folder with room."
            )

    def read(self, offset: int, size: int) -> bytes:
        self._check()
        self._file.seek(offset)
        return self._file.read(size)

    def keep(self, pieces: Iterable[bytes]) -> SpooledFile:
        file = SpooledFile(self)
        for piece in pieces:
            file.write(piece)
        return file


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # what it still holds is of no use
        file.close()


class SpooledFile(Store):
    def __init__(self, spool: Spool) -> None:
        super().__init__(0)
        self._spool = spool
        self._starts: list[int] = []
        self._extents: list[tuple[int, int]] = []

    def write(self, data: bytes) -> None:
        if data:
            self._starts.append(self.size)
            self._extents.append((self._spool.append(data), len(data)))
            self.size += len(data)

    def read(self, offset: int, size: int) -> bytes:
        pieces, end = [], min(offset + size, self.size)
        index = bisect_right(self._starts, offset) - 1
        while offset < end:
            position, length = self._extents[index]
            skip = offset - self._starts[index]
            pieces.append(self._spool.read(position + skip, min(length - skip, end - offset)))
            offset, index = offset + len(pieces[-1]), index + 1
        return b"".join(pieces)
