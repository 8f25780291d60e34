"""Finds a CLDF dataset in a folder or a zip file, and reads its tables by CLDF term.

pycldf interprets the metadata, but the rows are read here: its typed rows take ten times as long, and it would follow
a table's address to any file or web site, which an uploaded dataset must not be able to ask for.
"""

import csv
import io
import json
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.resources.abc import Traversable
from pathlib import Path, PurePosixPath
from typing import IO, Any

from annolect.errors import UserError

MAX_UNPACKED_BYTES = 500 * 2**20
MAX_LINES = 2_000_000
MAX_ZIP_ENTRIES = 20_000
MAX_METADATA_BYTES = 5 * 2**20
FILES = {"Value": "values.csv", "Language": "languages.csv", "Parameter": "parameters.csv", "Code": "codes.csv"}
# A term's column in a dataset without metadata. Rows are keyed by these names whatever the dataset calls them.
COLUMNS = {
    "id": "id",
    "name": "name",
    "description": "description",
    "languageReference": "language_id",
    "parameterReference": "parameter_id",
    "codeReference": "code_id",
    "value": "value",
    "glottocode": "glottocode",
    "iso639P3code": "iso639p3code",
    "macroarea": "macroarea",
    "latitude": "latitude",
    "longitude": "longitude",
}

Row = dict[str, str]


@dataclass(frozen=True)
class Table:
    file: Traversable
    renamed: dict[str, str] = field(default_factory=dict)  # header -> a name in COLUMNS
    delimiter: str = ","
    encoding: str = "utf-8"
    value_separator: str | None = None
    value_nulls: tuple[str, ...] = ()

    def rows(self, *required: str) -> Iterator[Row]:
        """Keys are in lower case. A table that lacks a required column is an error."""
        encoding = "utf-8-sig" if self.encoding.lower() == "utf-8" else self.encoding
        try:
            with self.file.open("r", encoding=encoding, newline="") as text:  # type: ignore[call-overload]
                lines = csv.reader(map(_clean, text), delimiter=self.delimiter, strict=True)
                names = self._names(next(lines, []), required)
                for cells in lines:
                    if lines.line_num > MAX_LINES:
                        raise csv.Error(f"a table may have {MAX_LINES:,} lines")
                    if any(cells[len(names) :]):
                        raise csv.Error(f"line {lines.line_num} has more cells than the header")
                    if any(cells := [cell.strip() for cell in cells]):
                        yield dict(zip(names, cells + [""] * (len(names) - len(cells)), strict=False))
        except UnicodeError:
            raise UserError(
                f"{self.file.name} is not {self.encoding.upper()} text. Save it in that encoding."
            ) from None
        except (csv.Error, OSError, LookupError, TypeError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
            raise UserError(f"Cannot read {self.file.name}: {error}.") from None

    def _names(self, header: list[str], required: tuple[str, ...]) -> list[str]:
        taken = set(self.renamed.values())
        names = [
            self.renamed.get(name) or ("" if name.lower() in taken else name.lower()) for name in map(str.strip, header)
        ]
        if missing := [name for name in required if name not in names]:
            raise UserError(
                f"{self.file.name} has no column {missing[0]!r}. Its first line must name the columns, "
                f"separated by {self.delimiter!r}; it reads {self.delimiter.join(header)[:80]!r}."
            )
        return names


def _clean(line: str) -> str:
    """Accents typed in two ways must still make one id and one value."""
    if "\0" in line:
        raise csv.Error("it holds a NUL character, which is not text")
    return unicodedata.normalize("NFC", line)


@dataclass(frozen=True)
class Dataset:
    title: str
    version: str
    folder: Traversable
    tables: dict[str, Table]  # by a key of FILES

    def rows(self, component: str, *required: str) -> Iterator[Row]:
        return self.tables[component].rows(*required) if component in self.tables else iter(())

    def plain_rows(self, name: str) -> Iterator[Row]:
        """A file beside the dataset that CLDF has no term for; nothing if it is absent."""
        file = _table_file(self.folder, name)
        return Table(file).rows() if file.is_file() else iter(())


def open_dataset(source: Path | IO[bytes], name: str = "") -> Dataset:
    """`source` is a folder, a metadata file, a table of values, or a zip file that holds a dataset."""
    if isinstance(source, Path):
        if not source.exists():
            raise UserError(f"There is no file or folder {source}. Give 'uriel' or the path of a CLDF dataset.")
        source = source.resolve()
        if source.is_dir():
            return _find(source, source.name)
        if source.suffix.lower() == ".json":
            return _described(source.parent, _metadata(source), source.parent.name)
        if source.suffix.lower() != ".zip":
            return _undescribed(source.parent, source.parent.name, source)
        if source.name.lower().endswith((".csv.zip", ".tsv.zip")):
            return _undescribed(source.parent, source.parent.name, _table_file(source.parent, source.stem))
        name = source.name
    return _find(_zipped(source, name), PurePosixPath(name).stem)


def _zipped(source: Path | IO[bytes], name: str) -> Traversable:
    try:
        archive = zipfile.ZipFile(source)
    except (zipfile.BadZipFile, NotImplementedError):
        raise UserError(f"{name} is not a zip file.") from None
    entries = archive.infolist()
    if len(entries) > MAX_ZIP_ENTRIES or sum(entry.file_size for entry in entries) > MAX_UNPACKED_BYTES:
        raise UserError(f"A zip file may hold {MAX_ZIP_ENTRIES:,} files and {MAX_UNPACKED_BYTES >> 20} MB unpacked.")
    return zipfile.Path(archive)


def _table_file(folder: Traversable, name: str) -> Traversable:
    """A large table is often zipped by itself, as values.csv.zip, while the metadata still names values.csv."""
    packed = folder / f"{name}.zip"
    if (folder / name).is_file() or not packed.is_file():
        return folder / name
    try:
        return _zipped(io.BytesIO(packed.read_bytes()), packed.name) / PurePosixPath(name).name
    except (OSError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise UserError(f"Cannot read {packed.name}: {error}.") from None


def _find(folder: Traversable, name: str) -> Dataset:
    """Releases keep the dataset in cldf/, and a zipped release has one more folder around that."""
    for _ in range(3):
        entries = {entry.name: entry for entry in folder.iterdir() if not entry.name.startswith((".", "__MACOSX"))}
        for file in sorted(file for file in entries if file.endswith("metadata.json")):
            metadata = _metadata(entries[file])
            if str(metadata.get("dc:conformsTo")).endswith("#StructureDataset"):
                return _described(folder, metadata, name)
        if (values := _table_file(folder, FILES["Value"])).is_file():
            return _undescribed(folder, name, values)
        inner = [entry for entry in entries.values() if entry.is_dir()]
        if "cldf" not in entries and len(inner) != 1:
            break
        folder = entries.get("cldf") or inner[0]
    raise UserError(f"{name} holds no CLDF StructureDataset: it needs a *-metadata.json file or a values.csv.")


def _undescribed(folder: Traversable, name: str, values: Traversable) -> Dataset:
    files = {component: _table_file(folder, file) for component, file in FILES.items()}
    tables = {component: Table(file) for component, file in files.items() if file.is_file()}
    delimiter = "\t" if values.name.lower().endswith(".tsv") else ","
    return Dataset(name, "", folder, tables | {"Value": Table(values, delimiter=delimiter)})


def _metadata(file: Traversable) -> dict[str, Any]:
    try:
        with file.open("rb") as stream:
            return dict(json.loads(stream.read(MAX_METADATA_BYTES)))
    except (ValueError, TypeError, OSError, RuntimeError, zipfile.BadZipFile, zlib.error):
        raise UserError(f"{file.name} is not a JSON object of at most {MAX_METADATA_BYTES >> 20} MB.") from None


def _described(folder: Traversable, metadata: dict[str, Any], name: str) -> Dataset:
    from csvw import TableGroup
    from pycldf import Dataset as Described

    try:
        for part in (metadata, *metadata["tables"]):
            if not all(isinstance(part.get(key) or {}, dict) for key in ("tableSchema", "dialect")):
                raise ValueError("schemas and dialects must be written out in it, not linked")
        described = Described(TableGroup.fromvalue(metadata))
        found = {component: described.get(f"{component}Table") for component in FILES}
        tables = {component: _table(folder, described, table) for component, table in found.items() if table}
    except (ValueError, TypeError, LookupError, AttributeError, AssertionError) as error:
        raise UserError(f"The metadata of {name} is not valid CLDF: {error}.") from None
    if "Value" not in tables:
        raise UserError(f"{name} has no ValueTable, so it is not a CLDF StructureDataset.")
    return Dataset(str(metadata.get("dc:title") or name)[:150], _version(metadata), folder, tables)


def _table(folder: Traversable, described: Any, table: Any) -> Table:
    address = str(table.url)
    if ":" in address or "\\" in address or address.startswith("/") or ".." in PurePosixPath(address).parts:
        raise ValueError(f"the table {address!r} lies outside the dataset's folder")
    columns = {name: described.get((table, term)) for term, name in COLUMNS.items()}
    dialect, value = table.dialect or described.tablegroup.dialect, columns["value"]
    return Table(
        _table_file(folder, address),
        {column.header: name for name, column in columns.items() if column},
        delimiter=dialect.delimiter if dialect else ",",
        encoding=dialect.encoding if dialect else "utf-8",
        value_separator=value and value.separator,
        value_nulls=tuple(value.inherit_null()) if value else (),
    )


def _version(metadata: dict[str, Any]) -> str:
    """cldfbench records the version of the dataset's own repository first among its origins."""
    match metadata.get("prov:wasDerivedFrom"):
        case [{"dc:created": str(version)}, *_]:
            return version[:50]
    return ""
