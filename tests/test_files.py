import bz2
import gzip
import lzma
import pickle
import zipfile

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import save_file

from course_lib.files import decode, read_text, replacing, write_text

LINE = st.text(st.characters(codec="utf-8", exclude_characters="\r\n\0\ufeff"))


@given(
    st.lists(LINE, min_size=1),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
)
def test_any_saved_form_reads_as_the_clean_one(tmp_path_factory, lines, ending, encoding):
    path = tmp_path_factory.getbasetemp() / "saved.txt"
    path.write_bytes(ending.join(lines).encode(encoding))
    assert read_text(path) == "\n".join(lines)


@given(st.sampled_from([b"", b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"]), st.binary())
def test_decoding_can_be_undone_byte_for_byte(start, data):
    text, encoding, mark = decode(start + data)
    assert mark + text.encode(encoding) == start + data


def test_gzip_is_known_by_its_content_and_limited_once_unzipped(tmp_path):
    path = tmp_path / "plain.txt"
    path.write_bytes(gzip.compress("é\r\n".encode("utf-8-sig")))
    assert read_text(path) == "é\n"
    path.write_bytes(gzip.compress(b"a" * 10_000))
    with pytest.raises(ValueError, match="limit of 1,000 bytes"):
        read_text(path, max_bytes=1000)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("one\ncafé".encode("cp1252"), "0xe9 on line 2.*UTF-8"),
        ("some text".encode("utf-16-le"), "no byte-order mark"),
        (gzip.compress(b"some text")[:-6], "damaged gzip"),
    ],
    ids=["cp1252", "utf-16", "gzip"],
)
def test_what_cannot_be_read_is_explained(tmp_path, data, message):
    (tmp_path / "file").write_bytes(data)
    with pytest.raises(ValueError, match=message):
        read_text(tmp_path / "file")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ValueError, match=r"cannot read .*absent"):
        read_text(tmp_path / "absent")


def test_an_interrupted_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "marks.csv"
    write_text(path, "old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as scratch:
        scratch.write_text("half of the n")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def _workbook(path):
    book = openpyxl.Workbook()
    book.active.append(["a cat", "un chat"])
    with open(path, "wb") as file:
        book.save(file)


def _archive(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("fra.txt", "a cat\tun chat\n")


@pytest.mark.parametrize(
    ("write", "named"),
    [
        (_workbook, "an Excel workbook"),
        (_archive, "a zip archive"),
        (lambda path: path.write_bytes(b"GGUF\3\0\0\0" + bytes(9000)), "a GGUF file"),
        (lambda path: path.write_bytes(pickle.dumps({"weight": [1.0]})), "a pickle"),
        (lambda path: path.write_bytes(bz2.compress(b"a cat")), "bzip2"),
        (lambda path: path.write_bytes(lzma.compress(b"a cat")), "xz"),
        (lambda path: save_file({"weight": np.zeros(3)}, path), "a safetensors file"),
    ],
)
@pytest.mark.parametrize("limit", [None, 4000])
def test_another_format_is_named_whatever_its_name_and_size(tmp_path, write, named, limit):
    write(tmp_path / "pairs.txt")
    with pytest.raises(ValueError, match=named):
        read_text(tmp_path / "pairs.txt", limit)


@pytest.mark.parametrize("text", ["GGUF is a format", "PAR1\tone", "PK\t1", "BZh", "%PDF", '{"a"'])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_text_that_begins_like_another_format_is_text(tmp_path, text, encoding):
    (tmp_path / "text").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "text") == text
