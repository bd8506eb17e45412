"""The members of a zip, tar or gzip file."""

import gzip
import io
import tarfile
import zipfile

from skillprobe_schema.contents.limits import MAX_MEMBERS, MAX_UNPACKED_BYTES, within


def open_zip(data: bytes) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(data))
    within(len(archive.infolist()), MAX_MEMBERS, "members")
    # `zipfile` gives no more of a member than the size that it declares.
    within(sum(member.file_size for member in archive.infolist()), MAX_UNPACKED_BYTES, "bytes when unpacked")
    return archive


def zip_members(data: bytes) -> list[tuple[str, bytes]]:
    archive = open_zip(data)
    return [(member.filename, archive.read(member)) for member in archive.infolist()]


def tar_members(data: bytes) -> list[tuple[str, bytes]]:
    members: list[tuple[str, bytes]] = []
    unpacked = 0
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:", errors="replace") as archive:
        for member in archive:
            unpacked += member.size
            within(unpacked, MAX_UNPACKED_BYTES, "bytes when unpacked")
            within(len(members) + 1, MAX_MEMBERS, "members")
            stream = archive.extractfile(member) if member.isfile() else None
            name = member.name + ("/" if member.isdir() else f" -> {member.linkname}" if member.linkname else "")
            executable = member.isfile() and member.mode & 0o100
            members.append((f"{name} (executable)" if executable else name, stream.read() if stream else b""))
    return members


def gunzip(data: bytes) -> bytes:
    unpacked = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_UNPACKED_BYTES + 1)
    within(len(unpacked), MAX_UNPACKED_BYTES, "bytes when unpacked")
    return unpacked
