"""Extract zip and tar archives to scratch space, so that their members are ordinary files."""

import io
import re
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from synwalk.errors import InputError
from synwalk.utils.download import sanitize_file_name
from synwalk.utils.files import (
    BLOCK_SIZE,
    LocalCopy,
    check_expansion,
    get_format_suffix,
    open_bytes,
)

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".tbz2", ".txz")
_ZIP_SIGNATURE = b"PK\x03\x04"
_HIDDEN_MEMBER = re.compile(r"(?:^|/)(?:\.[^./]|__MACOSX/)")


def has_archive_signature(data: bytes) -> bool:
    """Return whether decompressed bytes start a zip or tar archive."""
    return data.startswith(_ZIP_SIGNATURE) or data[257:263] in (b"ustar\0", b"ustar ")


def extract_archive(path: Path, scratch_directory: Path) -> list[tuple[str, Path]]:
    """Return the name and a local copy of each visible member, in the order of a directory walk.

    Raises:
        InputError: The archive is damaged, encrypted or a decompression bomb.
    """
    directory = Path(tempfile.mkdtemp(dir=scratch_directory))
    members: list[tuple[str, Path]] = []
    with open_bytes(path) as (stream, _):
        is_zip = stream.peek(4).startswith(_ZIP_SIGNATURE) or get_format_suffix(path) == ".zip"
        try:
            for name, content in (_open_zip_members if is_zip else _open_tar_members)(stream, path):
                # A member's own path is never used, so it cannot escape the directory.
                file_name = f"{len(members)}-{sanitize_file_name(PurePosixPath(name).name)}"
                copy = LocalCopy(directory / file_name).set_origin(f"{path}/{name}")
                with copy.open("wb") as output:
                    shutil.copyfileobj(content, output, BLOCK_SIZE)
                members.append((name.removeprefix("./"), copy))
        except RuntimeError as error:
            raise InputError(
                f"{path} is encrypted or uses an unsupported method ({error})."
            ) from None
        except (zipfile.BadZipFile, tarfile.TarError, ValueError, OverflowError) as error:
            raise InputError(f"{path}: the archive is damaged or truncated ({error}).") from None
    return sorted(members, key=lambda member: (member[0].split("/")[:-1], member[0]))


def _open_zip_members(stream: io.BufferedReader, path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    with zipfile.ZipFile(stream) as archive:
        members = archive.infolist()
        check_expansion(path, sum(member.file_size for member in members), path.stat().st_size)
        for member in members:
            if member.filename and not (member.is_dir() or _HIDDEN_MEMBER.search(member.filename)):
                with archive.open(member) as content:
                    yield member.filename, content


def _open_tar_members(stream: io.BufferedReader, path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    expanded_bytes, stored_bytes = 0, path.stat().st_size
    with tarfile.open(fileobj=stream, mode="r:") as archive:
        for member in archive:
            expanded_bytes += member.size  # a sparse member is larger than its stored bytes
            check_expansion(path, expanded_bytes, stored_bytes)
            is_visible_file = member.isfile() and not _HIDDEN_MEMBER.search(member.name)
            if is_visible_file and (content := archive.extractfile(member)):
                yield member.name, content
        # tarfile stops silently at a missing or damaged header, so look for the end marker.
        stream.seek(archive.offset)
        if stream.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError("no end-of-archive marker")
    while stream.read(BLOCK_SIZE):  # a compressed stream's checksum is at its end
        pass
