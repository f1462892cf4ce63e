"""Finding users' files, and opening them, packed or not."""

import glob
import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from detoxlab.errors import UserError

type Paths = str | Path | Sequence[str | Path]

_WORKBOOKS = (".xlsx", ".ods")
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".jsonl", ".ndjson", ".json", ".parquet", *_WORKBOOKS)


def find_files(paths: Paths) -> list[Path]:
    """The files that a name, a folder, a pattern or a list of these stands for."""
    files: list[Path] = []
    for name in paths if isinstance(paths, list | tuple) else [paths]:
        path = Path(str(name)).expanduser()
        if path.is_dir():
            found = tables_in(path)
        else:
            found = [path] if path.exists() else [Path(p) for p in glob.glob(str(path))]
        if not found:
            raise UserError(
                f"No data file at {path}. Check the path; it is read from {Path.cwd()}."
            )
        files += sorted(file.absolute() for file in found)
    return list(dict.fromkeys(files))


def tables_in(folder: Path) -> list[Path]:
    """A folder's tables, less any zip file or workbook that has been saved again beside itself."""
    found = sorted(
        path
        for path in folder.iterdir()
        if suffix(path) in _TABLE_SUFFIXES
        and not path.name.startswith((".", "~$"))
        and "readme" not in path.name.lower()
    )
    packed = [path for path in found if path.suffix.lower() in (".zip", *_WORKBOOKS)]
    plain = {_stem(path) for path in found if path not in packed}
    return [path for path in found if path not in packed or _stem(path) not in plain]


def suffix(path: Path) -> str:
    """The kind of file, such as `.csv`, whether or not it is packed."""
    return _unpacked(path).suffix


def _stem(path: Path) -> str:
    return _unpacked(path).stem


def _unpacked(path: Path) -> Path:
    if path.suffix.lower() == ".zip" and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            members = _members(archive)
        return Path((members[0] if len(members) == 1 else path.name).lower())
    return Path(path.name.lower().removesuffix(".gz"))


def _members(archive: zipfile.ZipFile) -> list[str]:
    return [n for n in archive.namelist() if not n.endswith("/") and not n.startswith("__MACOSX/")]


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    try:
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive:
                members = _members(archive)
                if len(members) != 1 or archive.getinfo(members[0]).flag_bits & 1:
                    raise UserError(f"{path} must hold one file, without a password. Unzip it.")
                with archive.open(members[0]) as member:
                    yield member
        else:
            opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
            with opener(path, "rb") as file:
                yield file
    except (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error) as error:
        raise UserError(f"{path} is cut short or damaged ({error}). Copy it again.") from error


@contextmanager
def open_text(path: Path, newline: str | None = None) -> Iterator[IO[str]]:
    problem = UserError(f"{path} is not UTF-8 text, or holds NULs. Save it again as UTF-8.")
    with open_bytes(path) as file:
        # UTF-16 without its mark is valid UTF-8, with a NUL beside every Latin letter.
        if b"\0" in file.read(64):
            raise problem
        file.seek(0)
        try:
            yield io.TextIOWrapper(file, "utf-8-sig", newline=newline)
        except UnicodeDecodeError as error:
            raise problem from error
