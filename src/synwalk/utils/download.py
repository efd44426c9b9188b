"""Copy URLs, pipes and standard input to disk, so that they can be hashed and read twice."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from urllib.parse import unquote

from synwalk.errors import InputError
from synwalk.utils.files import BLOCK_SIZE, LocalCopy, PathLike, check_expansion

STANDARD_INPUT = "-"
_URL_SCHEME = re.compile(r"(?i)(https?):[/\\]+")  # a Path has lost one of the slashes
_TIMEOUT_SECONDS = 60
_SUFFIX_BY_MEDIA_TYPE = {"text/csv": ".csv", "text/tab-separated-values": ".tsv"}


def is_url(name: PathLike) -> bool:
    """Return whether `name` is an HTTP or HTTPS URL."""
    return bool(_URL_SCHEME.match(os.fspath(name)))


def is_stream(name: str) -> bool:
    """Return whether `name` can be read only once: a URL, a pipe or standard input."""
    if is_url(name) or name == STANDARD_INPUT:
        return True
    path = Path(name)
    return path.exists() and not (path.is_file() or path.is_dir())


@contextmanager
def open_local_copy(name: PathLike) -> Iterator[Path]:
    """Yield a temporary copy of a URL or pipe. Any other path is yielded unchanged."""
    if is_stream(os.fspath(name)):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
            yield copy_stream(os.fspath(name), Path(directory))
    else:
        yield Path(name)


def copy_stream(name: str, scratch_directory: Path) -> Path:
    """Copy a URL, a pipe or standard input into a new subdirectory of `scratch_directory`."""
    directory = Path(tempfile.mkdtemp(dir=scratch_directory))
    if is_url(name):
        return _download_url(_URL_SCHEME.sub(r"\1://", name, count=1), directory)
    path = LocalCopy(directory / "input")
    with path.open("wb") as copy:
        if name == STANDARD_INPUT:
            shutil.copyfileobj(sys.stdin.buffer, copy)
            return path.set_origin("standard input")
        with Path(name).open("rb") as pipe:
            shutil.copyfileobj(pipe, copy)
        return path.set_origin(name)


def sanitize_file_name(name: str) -> str:
    """Return a name that is valid on any file system and has the suffixes of `name`."""
    return re.sub(r"[^\w.-]", "_", name)[-60:].lstrip(".") or "input"


def _download_url(url: str, directory: Path) -> Path:
    import requests

    # Credentials, the query and the fragment may be secret, so no message shows them.
    public_url = re.sub(r"//[^/]*@", "//", re.split("[?#]", url)[0])
    file_name = sanitize_file_name(unquote(public_url.rstrip("/").rpartition("/")[2]))
    headers = {"User-Agent": f"synwalk/{import_module('synwalk').__version__}"}
    try:
        with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS) as response:
            if not response.ok:
                raise InputError(
                    f"{public_url}: the download failed (HTTP {response.status_code})."
                )
            media_type = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
            suffix = Path(file_name).suffix.lower()
            if media_type == "text/html" and suffix not in (".html", ".htm"):
                raise InputError(
                    f"{public_url} is a web page, not a data file. Use the file's own URL, or "
                    "save the page as an .html file."
                )
            if not suffix:
                file_name += _SUFFIX_BY_MEDIA_TYPE.get(media_type, "")
            path = LocalCopy(directory / file_name).set_origin(public_url)
            with path.open("wb") as copy:
                for block in response.iter_content(BLOCK_SIZE):  # undoes any Content-Encoding
                    copy.write(block)
                    # urllib3 does not count the bytes of a chunked response.
                    check_expansion(path, copy.tell(), response.raw.tell() or copy.tell())
            return path
    except requests.exceptions.ChunkedEncodingError:
        raise InputError(f"{public_url}: the download stopped before the end.") from None
    except requests.RequestException as error:
        # The exception's own message repeats the whole URL.
        raise InputError(f"{public_url}: the download failed ({type(error).__name__}).") from None
    except ValueError:
        raise InputError(f"{public_url} is not a well-formed URL.") from None
