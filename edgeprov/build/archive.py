"""The archive in which a folder is cached and sent to a board.

Beside the folder's own content it holds `.sha256` and `.links`, against which a board checks the
unpacked tree. Equal folders give equal bytes.
"""

import gzip
import io
import tarfile
from pathlib import Path
from typing import BinaryIO

from edgeprov.hashing import file_sha256

_BLOCK = 4096


def pack(folder: Path, destination: BinaryIO) -> int:
    """Write the archive. Returns about how many bytes of a disk the unpacked tree takes."""
    paths = {str(path.relative_to(folder)): path for path in sorted(folder.rglob("*"))}
    links = {name: path.readlink() for name, path in paths.items() if path.is_symlink()}
    files = {name: path for name, path in paths.items() if path.is_file() and name not in links}
    listings = {
        ".sha256": "".join(f"{file_sha256(path)}  {name}\n" for name, path in files.items()),
        ".links": "".join(f"{name}\t{target}\n" for name, target in links.items()),
    }
    with (
        gzip.GzipFile("", "wb", compresslevel=1, fileobj=destination, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w", format=tarfile.GNU_FORMAT) as archive,
    ):
        for name, text in listings.items():
            listing = tarfile.TarInfo(name)
            listing.size = len(text.encode())
            archive.addfile(listing, io.BytesIO(text.encode()))
        for name, path in paths.items():
            archive.add(path, name, recursive=False, filter=_anonymous)
        return sum(member.size + _BLOCK for member in archive.getmembers())


def _anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    member.mode = 0o755 if member.mode & 0o100 else 0o644
    return member


def read_member(archive: Path, name: str) -> bytes:
    with tarfile.open(archive) as opened:
        member = next(member for member in opened if member.name == name)
        file = opened.extractfile(member)
        assert file is not None
        return file.read()
