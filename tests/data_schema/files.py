"""Small files and packages for the tests."""

import csv
import io
import random
import shutil
import struct
import zipfile
import zlib

import openpyxl
import pytest
import yaml

from giuria_data_schema.errors import Refusal
from giuria_data_schema.tables.writing import csv_text
from giuria_data_schema.task.loading import load_task


def refusal(function, *args, **kwargs):
    with pytest.raises(Refusal) as caught:
        function(*args, **kwargs)
    return caught.value


def codes(refused):
    return [problem.code for problem in refused.problems]


def zipped(files, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def xlsx(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def zipcrypto(name, data, password):
    """A zip of one stored file under the traditional PKWARE cipher, which no library here can write."""
    keys = [0x12345678, 0x23456789, 0x34567890]

    def crc(value, byte):
        return zlib.crc32(bytes([byte]), value ^ 0xFFFFFFFF) ^ 0xFFFFFFFF

    def update(byte):
        keys[0] = crc(keys[0], byte)
        keys[1] = ((keys[1] + (keys[0] & 0xFF)) * 134775813 + 1) & 0xFFFFFFFF
        keys[2] = crc(keys[2], keys[1] >> 24)

    for byte in password.encode():
        update(byte)
    checksum, secret = zlib.crc32(data), bytearray()
    for byte in bytes(11) + bytes([checksum >> 24]) + data:
        secret.append(byte ^ (((keys[2] | 2) * ((keys[2] | 2) ^ 1)) >> 8) & 0xFF)
        update(byte)
    packed = bytearray(zipped({name: bytes(secret)}, zipfile.ZIP_STORED))
    for flags in (6, packed.rindex(b"PK\x01\x02") + 8):
        packed[flags] |= 1
        struct.pack_into("<I", packed, flags + 8, checksum)
        struct.pack_into("<I", packed, flags + 16, len(data))
    return bytes(packed)


def posts(count, seed):
    """(id, text, label) with nothing in common between seeds, and nothing that tells the label."""
    draw = random.Random(seed)
    labels = draw.sample([0, 1] * (count // 2), count)
    return [(str(draw.randrange(10**14, 10**15)), f"post {seed} {draw.random()}", label) for label in labels]


def write_task(folder, *, train=None, test=None, files=None, track=None, split=None, **keys):
    """A package with one track, `main`. `files` maps paths to text, and replaces the usual ones."""
    train, test = train or posts(40, seed=1), test or posts(40, seed=2)
    splits = {"test": {"items": "test.csv", "gold": "gold.csv", **(split or {})}}
    spec = {
        "slug": "t",
        "title": "T",
        "labels": {"label": {"values": [0, 1]}},
        "tracks": {
            "main": {
                "title": "Main",
                "label": "label",
                "train": "train.csv",
                "splits": splits,
                **(track or {}),
            }
        },
        "phases": {"evaluation": {"split": "test"}},
        **keys,
    }
    usual = {
        "task.yaml": yaml.safe_dump(spec),
        "train.csv": csv_text(["id", "text", "label"], train),
        "test.csv": csv_text(["id", "text"], [row[:2] for row in test]),
        "gold.csv": csv_text(["id", "label"], [row[::2] for row in test]),
    }
    folder.mkdir(exist_ok=True)
    for path, text in (usual | (files or {})).items():
        (folder / path).write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_task(folder)


def one_track(demo, folder, track, *, label=None, **keys):
    """Copies the synthetic task of every kind, cut to one track's test split. `label` updates its label."""
    shutil.copytree(demo, folder, dirs_exist_ok=True)
    spec = yaml.safe_load((folder / "task.yaml").read_text(encoding="utf-8"))
    spec["tracks"] = {track: spec["tracks"][track] | keys}
    del spec["tracks"][track]["splits"]["dev"], spec["phases"]["practice"]
    if label:
        spec["labels"][spec["tracks"][track]["label"]] |= label
    (folder / "task.yaml").write_text(yaml.safe_dump(spec), encoding="utf-8")
    return folder


def read_rows(file):
    with file.open(newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def write_rows(file, rows):
    rows = list(rows)
    file.write_bytes(csv_text(list(rows[0]), (list(row.values()) for row in rows)).encode())
