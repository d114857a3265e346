"""Corpus files: plain lines or JSON Lines."""

import codecs
import json
from collections.abc import Iterator
from dataclasses import dataclass

from fastembed.storage.paths import suffixes
from fastembed.text.decoding import File, file_name, lines_of, numbered_lines, read_text, read_utf8

_TABLE = "a table: read it with pandas or Arrow, and pass the text column, as in df['text']"
_RECORDS = "JSON: if it has a record on each line, name the text with Corpus(path, field='text')"
_ARCHIVE = "an archive: unpack it, and pass the folder"
REFUSED = {
    **dict.fromkeys((".csv", ".tsv", ".parquet", ".xlsx", ".xls"), _TABLE),
    **dict.fromkeys((".jsonl", ".ndjson"), _RECORDS),
    ".json": _RECORDS + "; if not, load it and pass a list of the texts",
    **dict.fromkeys((".zip", ".tar", ".tgz"), _ARCHIVE),
    ".fe": "a saved model or corpus: open it with fastembed.load()",
}
RECORD_FILES = (".jsonl", ".ndjson", ".json")


def check_codec(encoding: str, errors: str) -> None:
    try:
        "".encode(encoding)
        codecs.lookup_error(errors)
    except LookupError as error:
        raise ValueError(f"{error}: see encoding= and errors=") from None


@dataclass(frozen=True)
class Files:
    files: list[File]
    field: str | None = None
    encoding: str = "utf-8"
    errors: str = "strict"

    def __post_init__(self) -> None:
        check_codec(self.encoding, self.errors)
        for name in (file for file in self.files if isinstance(file, str)):
            suffix = suffixes(name)[0]
            if suffix in REFUSED and not (self.field is not None and suffix in RECORD_FILES):
                raise ValueError(f"{name} is {REFUSED[suffix]}")

    def pieces(self) -> Iterator[bytes]:
        for file in self.files:
            yield from read_utf8(file, self.encoding, self.errors)

    def lines(self) -> Iterator[str]:
        for file in self.files:
            yield from lines_of(read_text(file, self.encoding, self.errors))

    def field_values(self) -> Iterator[str]:
        record, found = None, False
        for file in self.files:
            for number, line in numbered_lines(file, self.encoding, self.errors):
                try:
                    record = _record(line)
                    text = record.get(self.field)
                    if not isinstance(text, str | None):
                        raise ValueError(
                            f"{self.field!r} is of type {type(text).__name__}, not text"
                        )
                except ValueError as error:
                    raise ValueError(f"{file_name(file)}, line {number}: {error}") from None
                found = found or self.field in record
                yield text or ""
        if record is not None and not found:
            raise ValueError(
                f"no record in {file_name(self.files[0])} has the field {self.field!r}; "
                f"the last has {', '.join(map(repr, list(record)[:20])) or 'none'}"
            )


def _record(line: str) -> dict[str | None, object]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", error)
        raise ValueError(f"not JSON ({cause}); field= expects a record on each line") from None
    if not isinstance(record, dict):
        raise ValueError(f"a {type(record).__name__}, but field= expects a {{...}} on each line")
    return record
