import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastembed as fe
from fastembed.distributed import shards
from fastembed.distributed.shards import PieceStream, share_out

TEXTS = st.lists(st.sampled_from(["a", "b ", "é", "한", "\n", "\n", "\r", "\r\n", "\ufeff"]))


def read(shared_out, **options):
    streams = [PieceStream(piece, lambda fraction: None) for shard in shared_out for piece in shard]
    return list(fe.Corpus(streams, **options))


@given(
    st.lists(TEXTS.map("".join), min_size=1, max_size=3),
    st.integers(1, 9),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32-le"]),
    st.sampled_from([1, 2, 5, 1000]),
)
def test_the_shards_end_to_end_are_the_files(tmp_path, monkeypatch, texts, count, encoding, block):
    monkeypatch.setattr(shards, "BLOCK", block)
    paths = [tmp_path / f"{number}.txt" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_bytes(text.encode(encoding))
    shared_out = share_out(list(map(str, paths)), count, encoding)
    assert read(shared_out, encoding=encoding) == list(fe.Corpus(paths, encoding=encoding))


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_one_file_is_cut_into_equal_shards(tmp_path, end):
    (path := tmp_path / "a.txt").write_bytes(f"some words{end}".encode() * 800)
    assert [len(read([shard])) for shard in share_out([str(path)], 8, "utf-8")] == [100] * 8


def test_compressed_files_and_urls_are_shared_out_whole(tmp_path):
    names = [str(tmp_path / f"{number}.txt.gz") for number in range(6)]
    for name in names:
        with gzip.open(name, "wb") as file:
            file.write(b"some words\n" * 100)
    for files in (names, [f"memory://bucket/{number}.txt" for number in range(6)]):
        found = [
            [(p.name, p.start, p.end) for p in shard] for shard in share_out(files, 3, "utf-8")
        ]
        assert found == [[(name, 0, None) for name in files[k : k + 2]] for k in (0, 2, 4)]


def test_a_file_that_is_not_the_one_planned_for_is_refused(tmp_path):
    (path := tmp_path / "a.txt").write_text("a b\n" * 10)
    shared_out = share_out([str(path)], 2, "utf-8")
    path.write_text("a b\n" * 11)
    with pytest.raises(OSError, match=r"not the same on every worker.*a\.txt"):
        read(shared_out)
