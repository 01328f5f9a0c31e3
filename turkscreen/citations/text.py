"""Turning a file into text."""

from pathlib import Path
from stat import S_ISDIR

from turkscreen.errors import InputError

MAX_BYTES = 500_000_000

ZIP_SIGNATURE = b"PK\x03\x04"
_BINARY_KINDS = {
    ZIP_SIGNATURE: "an Excel workbook (XLSX) or another ZIP archive",
    b"\xd0\xcf\x11\xe0": "an old Excel workbook (XLS) or another Office file",
    b"\x1f\x8b": "a gzip archive",
    b"%PDF-": "a PDF",
}


def read_text(path: Path) -> str:
    """The text of a UTF-8, UTF-16 or Windows-1252 file, with its own line ends and no BOM."""
    return decode(path, read_bytes(path))


def decode(path: Path, data: bytes) -> str:
    from charset_normalizer import from_bytes  # Slow to import, and every command loads this file.

    for signature, kind in _BINARY_KINDS.items():
        if data.startswith(signature):
            raise InputError(
                f"{path} is {kind}, not text. Save its content as text "
                '(in a spreadsheet, as "CSV UTF-8") and use that file.'
            )
    # With a sample of one byte, what counts is whether the whole file decodes. A longer sample
    # finds scientific symbols messy, and takes valid UTF-8 for Windows-1252.
    match = from_bytes(
        data,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        threshold=1.0,
        steps=1,
        chunk_size=1,
        preemptive_behaviour=False,
    ).best()
    # An abstract may hold a stray NUL; a first line does not.
    if match is None or "\0" in str(match)[:1000].partition("\n")[0]:
        raise InputError(
            f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it again as UTF-8."
        )
    return str(match).lstrip("\ufeff")


def read_bytes(path: Path) -> bytes:
    try:
        status = path.stat()
        if S_ISDIR(status.st_mode):
            raise InputError(f"{path} is a folder. Name a file in it.")
        if status.st_size <= MAX_BYTES:
            with path.open("rb") as file:
                data = file.read(MAX_BYTES + 1)  # A pipe does not know its size.
            if len(data) <= MAX_BYTES:
                return data
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check its name and folder.") from None
    except OSError as error:
        raise InputError(
            f"{path} cannot be read: {error.strerror}. Check its name and permissions."
        ) from None
    raise InputError(
        f"{path} is over the limit of {MAX_BYTES // 1_000_000} MB. Split it into smaller files."
    )
