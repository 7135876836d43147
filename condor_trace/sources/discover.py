"""Finds the files under the given paths, and opens compressed files, archives and standard input."""

import io
import os
import re
import stat
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import filterfalse
from pathlib import Path
from typing import IO, NamedTuple

from condor_trace.sources.limits import MAX_MEMBERS, MAX_NESTING, Expansion, UnusableFile
from condor_trace.sources.source import CHUNK
from condor_trace.sources.store import DiskFile, SmallFiles, Spool, SpooledFile, Store

STDIN, STDIN_NAME = "-", "(standard input)"
_UNRELATED_FILES = re.compile(
    r"\..*|__MACOSX|(?:XferStats|Proc|SharedPort|Tool)Log.*|ScheddRestartReport|ShadowReconnectLog.*|KernelTuning\.log|InstanceLock"
    r"|StarterLog\.(?:testing|boinc).*|transfer_history.*|\w+_daemon_history.*|job_queue\.log.*|Accountantnew\.log"
)
"""What else lies in a log folder. These are read only when named."""
_COMPRESSION = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ\0": "lzma"}
_PACKED_SIGNS = tuple(_COMPRESSION)
_GLIMPSE, _GLIMPSE_INSIDE = 1 << 13, 1 << 16
_BROWSED_LEVELS = 3


class Problem(NamedTuple):
    path: str
    cause: str


class File(NamedTuple):
    path: str
    store: Store
    modified: float


def glimpse(file: File) -> bytes:
    """The start of what a file holds, without unpacking it. Of a zip archive, also the list of members at its end."""
    try:
        head = file.store.read(0, _GLIMPSE)
        if compression := _compression_of(head):
            packed = __import__(compression).open(io.BufferedReader(_StoreStream(file.store), _GLIMPSE))
            head = packed.read1(_GLIMPSE_INSIDE)
        elif head.startswith(b"PK"):
            head += file.store.read(max(0, file.store.size - _GLIMPSE_INSIDE), _GLIMPSE_INSIDE)
    except UnusableFile:
        return b""
    except _damage():
        return b""
    return head.replace(b"\0", b"")


def _compression_of(magic: bytes) -> str | None:
    if not magic.startswith(_PACKED_SIGNS):
        return None
    return next(name for sign, name in _COMPRESSION.items() if magic.startswith(sign))


class Finder:
    def __init__(self, spool: Spool, progress: Callable[[int], None]) -> None:
        self.problems: list[Problem] = []
        self._spool, self._progress = spool, progress
        self._seen: set[tuple[int, int]] = set()
        self.small_files = SmallFiles()
        self.empty: list[File] = []
        """The empty files in folders. They are no logs, but one may be a job's stderr."""

    def find(self, paths: Sequence[str], browsed: str | None = None) -> list[File]:
        """Every regular file once, in an order that does not depend on that of the paths.

        The `browsed` folder was not asked for, and may be a whole home, so only its upper levels are entered.
        """
        ordered = sorted(set(paths), key=lambda path: (len(path), path))
        levels = {path: _BROWSED_LEVELS if path == browsed else sys.maxsize for path in ordered}
        files: list[File] = []
        for path in ordered:
            self._visit(path, True, levels[path], files)
        self._seen.clear()
        return files

    def _visit(self, path: str, named: bool, levels: int, files: list[File]) -> None:
        try:
            if path == STDIN:
                files.append(self._piped(STDIN_NAME, sys.stdin.buffer))
                return
            status = os.stat(path)  # noqa: PTH116 - pathlib costs 30 ms on a pool's thousands of files
            if (identity := (status.st_dev, status.st_ino)) in self._seen and status.st_ino:
                return
            self._seen.add(identity)
            if stat.S_ISREG(status.st_mode):
                file = File(path, DiskFile(path, status.st_size, status.st_ino, self.small_files), status.st_mtime)
                (files if status.st_size or named else self.empty).append(file)
            elif stat.S_ISDIR(status.st_mode):
                folder = "" if path == "." else path.rstrip(os.sep) + os.sep
                names = sorted(os.listdir(path)) if levels else ()  # noqa: PTH208
                for name in filterfalse(_UNRELATED_FILES.fullmatch, names):
                    self._visit(folder + name if folder or name != STDIN else "./-", False, levels - 1, files)
            elif named and stat.S_ISFIFO(status.st_mode):  # as from <(ssh host cat ShadowLog)
                with Path(path).open("rb") as pipe:
                    files.append(self._piped(path, pipe))
            else:
                self.problems.append(Problem(path, "is a pipe, socket or device, and was not opened"))
        except FileNotFoundError:
            self.problems.append(Problem(path, "does not exist" if named else "is a link to nothing"))
        except OSError as error:
            self.problems.append(Problem(path, f"cannot be read: {error.strerror}"))
        except UnusableFile as error:
            self.problems.append(Problem(path, str(error)))

    def _piped(self, path: str, stream: IO[bytes]) -> File:
        return File(path, self._copy(path, stream, Expansion(sys.maxsize)), time.time())

    def unpack(self, file: File, depth: int = 0, budget: Expansion | None = None) -> Iterator[File]:
        """The plain files within this one: itself, if it is plain."""
        magic = file.store.read(0, 512)
        compression = _compression_of(magic)
        is_zip, is_tar = magic.startswith((b"PK\3\4", b"PK\5\6")), magic[257:262] == b"ustar"
        if not (compression or is_zip or is_tar):
            yield file
            return
        if depth > MAX_NESTING:
            raise UnusableFile(f"has archives within archives, past the limit of {MAX_NESTING}")
        budget = budget or Expansion(file.store.size)
        stream = io.BufferedReader(_StoreStream(file.store), CHUNK)
        if compression:
            unpacked = self._copy(file.path, __import__(compression).open(stream), budget)
            yield from self.unpack(file._replace(store=unpacked), depth + 1, budget)
            return
        try:
            for name, modified, opener in (_zip_members if is_zip else _tar_members)(stream):
                if not any(map(_UNRELATED_FILES.fullmatch, Path(name).parts)):
                    yield from self._member(File(f"{file.path}/{name}", file.store, modified), opener, depth, budget)
        except _damage() as error:
            self.problems.append(Problem(file.path, f"is damaged or cut short ({error})"))

    def _member(self, file: File, opener: "_Opener", depth: int, budget: Expansion) -> Iterator[File]:
        try:
            stream = opener()
        except (RuntimeError, NotImplementedError):
            self.problems.append(Problem(file.path, "is encrypted, or packed by an unknown method"))
            return
        if stream and (store := self._copy(file.path, stream, budget)).size:
            yield from self.unpack(file._replace(store=store), depth + 1, budget)

    def _copy(self, path: str, stream: IO[bytes], budget: Expansion) -> SpooledFile:
        store = SpooledFile(self._spool)
        read = getattr(stream, "read1", stream.read)  # read() would drop what came before the damage
        try:
            while data := read(CHUNK):
                budget.spend(len(data))
                store.write(data)
                self._progress(0)
        except _damage() as error:
            self.problems.append(Problem(path, f"is damaged or cut short ({error}); what came before is used"))
        return store


_Opener = Callable[[], IO[bytes] | None]


def _damage() -> tuple[type[Exception], ...]:
    """The modules for archives take 17 ms to import, so they wait until one is met."""
    import lzma
    import tarfile
    import zipfile
    import zlib

    return OSError, EOFError, ValueError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile


def _too_many_members() -> UnusableFile:
    return UnusableFile(f"has more than the limit of {MAX_MEMBERS:,} members")


def _zip_members(stream: IO[bytes]) -> Iterator[tuple[str, float, _Opener]]:
    import zipfile

    archive = zipfile.ZipFile(stream)
    if len(archive.infolist()) > MAX_MEMBERS:
        raise _too_many_members()
    for member in archive.infolist():
        yield member.filename, time.mktime((*member.date_time, 0, 0, -1)), partial(archive.open, member)


def _tar_members(stream: IO[bytes]) -> Iterator[tuple[str, float, _Opener]]:
    import tarfile

    with tarfile.open(fileobj=stream, mode="r:") as archive:
        for number, member in enumerate(archive):
            if number >= MAX_MEMBERS:
                raise _too_many_members()
            if member.isfile():
                yield member.name.removeprefix("./"), member.mtime, partial(archive.extractfile, member)


class _StoreStream(io.RawIOBase):
    def __init__(self, store: Store) -> None:
        self._store, self._position = store, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = max(0, offset + (0, self._position, self._store.size)[whence])
        return self._position

    def readinto(self, buffer: "memoryview") -> int:  # type: ignore[override]
        data = self._store.read(self._position, len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
