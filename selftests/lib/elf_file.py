# SPDX-License-Identifier: GPL-2.0
"""Writes ELF files that hold only a build id, and reads any file's id with readelf."""

import re
import struct
import subprocess
from pathlib import Path

PT_NOTE, SHT_STRTAB, SHT_NOTE, NT_GNU_BUILD_ID = 4, 3, 7, 3
NAMES = b"\0.note.gnu.build-id\0.shstrtab\0"


def build_id_note(build_id, size=None):
    size = len(build_id) if size is None else size
    padding = bytes(-len(build_id) % 4)
    return struct.pack("<III4s", 4, size, NT_GNU_BUILD_ID, b"GNU") + build_id + padding


def segment(bits, kind, offset, size):
    if bits == 32:
        return struct.pack("<8I", kind, offset, 0, 0, size, size, 4, 4)
    return struct.pack("<II6Q", kind, 4, offset, 0, 0, size, size, 4)


def section(bits, name, kind, offset, size):
    layout = "<10I" if bits == 32 else "<II4QII2Q"
    return struct.pack(layout, name, kind, 0, 0, offset, size, 0, 0, 4 if kind else 0, 0)


def write_elf(path, notes, bits=64, offset=512, in_segment=True):
    """Overwrites the file in place. The notes are in a section, and by default in PT_NOTE too."""
    layout = "<4s3B9xHHI" + ("3I" if bits == 32 else "3Q") + "I6H"
    size = struct.calcsize(layout)
    segments = segment(bits, PT_NOTE if in_segment else 0, offset, len(notes))
    sections = [section(bits, 0, 0, 0, 0), section(bits, 1, SHT_NOTE, offset, len(notes)),
                section(bits, 20, SHT_STRTAB, offset + len(notes), len(NAMES))]
    header = struct.pack(layout, b"\x7fELF", bits // 32, 1, 1, 3, 3 if bits == 32 else 62, 1,
                         0, size, size + len(segments), 0, size, len(segments), 1,
                         len(sections[0]), len(sections), 2)
    head = header + segments + b"".join(sections)
    Path(path).write_bytes(head.ljust(offset, b"\0") + notes + NAMES)
    return Path(path).absolute()


def readelf_ids(paths):
    """Maps each path to the id that "readelf -n" prints, or to None."""
    paths = [str(path) for path in paths]
    # readelf prints file names only when it is given two files or more.
    output = subprocess.run(["readelf", "-n", paths[0], *paths], capture_output=True,
                            text=True, errors="replace").stdout
    ids = {}
    for part in output.split("\nFile: ")[1:]:
        found = re.search(r"^    Build ID: ([0-9a-f]+)$", part, re.MULTILINE)
        ids[part.partition("\n")[0]] = found and found[1]
    return {path: ids[path] for path in paths}


def readelf_id(path):
    return readelf_ids([path])[str(path)]
