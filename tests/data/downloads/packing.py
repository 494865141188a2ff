"""Small archives, made in memory."""

import hashlib
import io
import tarfile
import zipfile


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    """`files` maps each name, or ZipInfo, to its bytes."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", compression) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return packed.getvalue()


def tarred(files, mode="w:gz"):
    """`files` maps each name, or TarInfo, to its bytes."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode) as archive:
        for name, data in files.items():
            info = tarfile.TarInfo(name) if isinstance(name, str) else name
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return packed.getvalue()


def checksum(data, algorithm="sha256"):
    return f"{algorithm}:{hashlib.new(algorithm, data).hexdigest()}"


def contents(folder):
    """Every file under the folder, but for the fetcher's own notes."""
    files = [path for path in folder.rglob("*") if path.is_file() and ".fetch" not in path.parts]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
