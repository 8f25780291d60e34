"""A run from a batch file to a predictions file, for machines that cannot reach the study's database.

Predictions are appended as JSON lines. The run's record (settings, versions, shard) lies beside X.jsonl in X.run.json.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any

import orjson

from annolect.errors import UserError
from annolect.files import whole_file
from inference.calls import OK, SAMPLE_SIZE, Asked, Estimate, Result, estimate
from inference.loop import batches_outstanding
from inference.prompts import Item
from inference.settings import CAPS, Limits, Settings, provenance


def parse_shard(text: str) -> tuple[int, int]:
    index, _, count = text.partition("/")
    if not (index.isdecimal() and count.isdecimal() and int(index) < int(count)):
        raise UserError(f"A shard is written I/N, with I from 0 to N - 1, such as 0/4. Got {text!r}.")
    return int(index), int(count)


def record_path(predictions: Path) -> Path:
    return predictions.with_name(f"{predictions.stem}.run.json")


def read_record(path: Path) -> dict[str, Any]:
    try:
        record = orjson.loads(path.read_bytes())
        Settings(**record["settings"])
        kinds = {"run": str, "shard": list, "ledger": dict, "retried_tokens": list, "versions": dict, "templates": dict}
        if all(isinstance(record[name], kind) for name, kind in kinds.items()):
            return record
    except (ValueError, LookupError, TypeError, AttributeError):
        pass
    raise UserError(f"{path} is not a run's record as `predict` writes it.")


class FileStore:
    halted = False
    noun, unit = "prediction", "item"  # what a line of the file is, and what an estimate counts
    identity: tuple[str, ...] = ("item",)  # the fields that tell one line from another

    def __init__(
        self,
        items: Callable[[], Iterable[Item]],
        path: Path,
        name: str,
        settings: Settings,
        *,
        shard: tuple[int, int] = (0, 1),
        retry_failed: bool = False,
    ) -> None:
        """`items` reads the batch afresh each time that it is called, so that it is never held in memory."""
        self.items, self.path, self.shard, self.settings = items, path, shard, settings
        self.statuses: Counter[str] = Counter()
        self.input_tokens = self.output_tokens = 0
        self.progress: Callable[[int, int], None] | None = None
        self._total = 0
        self._columns = {"run": name, **{key: getattr(settings, key) for key in ("backend", "model", "configuration")}}
        self._record_path = record_path(path)
        self._record: dict[str, Any] = {"run": name, "shard": list(shard), "ledger": {}, "retried_tokens": [0, 0]}
        self._answered: set[tuple[Any, ...]] = set()
        self._unclaimed = self.remaining()
        self._retry_failed = retry_failed
        self._read_record()
        self.ledger = self._record["ledger"]
        self.input_tokens, self.output_tokens = self._record["retried_tokens"]
        for _, row in self._lines():
            self._spend(row)
            if self._kept(row):
                self._count(row)

    def _read_record(self) -> None:
        begun = self.path.exists() and self.path.stat().st_size
        if not self._record_path.exists():
            if begun:
                raise UserError(
                    f"{self.path} exists, with no {self._record_path.name} beside it. Choose another --out."
                )
            return
        record = read_record(self._record_path)
        if (record["run"], record["shard"]) != (self._record["run"], self._record["shard"]):
            owner = f"run {record['run']!r}, shard {record['shard'][0]}/{record['shard'][1]}"
            raise UserError(f"{self.path} belongs to {owner}. Give each run and shard a file of its own.")
        self._record["caps"] = record.get("caps", {})
        if begun or batches_outstanding(record["ledger"]):
            self.settings.check_resumes(record["settings"])
            self._record = record

    def _lines(self) -> Iterator[tuple[bytes, dict[str, Any]]]:
        """The predictions so far, less a last line that a kill has torn."""
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            for number, line in enumerate((line for line in file if line.endswith(b"\n")), 1):
                try:
                    row = orjson.loads(line)
                    yield line, self._counted(row)
                except (ValueError, LookupError, TypeError):
                    place = f"Line {number} of {self.path}"
                    raise UserError(f"{place} is not a {self.noun}. Remove it to resume.") from None

    def _counted(self, row: dict[str, Any]) -> dict[str, Any]:
        """What the store needs of a line. A judge's line has `judge_status` where a question's key is `status`."""
        keys = (*self.identity, "status", "input_tokens", "output_tokens")
        return {key: row[f"judge_{key}" if f"judge_{key}" in row else key] for key in keys}

    def _kept(self, row: dict[str, Any]) -> bool:
        return row["status"] == OK or not self._retry_failed

    def open(self) -> None:
        """Get ready to append. Nothing is written before this, so a dry run or a faulty batch leaves no trace."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        retried = self._record["retried_tokens"]
        with whole_file(self.path) as file:
            for line, row in self._lines():
                if self._kept(row):
                    file.write(line)
                else:
                    retried[:] = retried[0] + row["input_tokens"], retried[1] + row["output_tokens"]
            self._record = {**provenance(self.settings), **self._record, "settings": asdict(self.settings)}
            self.save_ledger()

    def _spend(self, row: dict[str, Any]) -> None:
        self.input_tokens += row["input_tokens"]
        self.output_tokens += row["output_tokens"]

    def _count(self, row: dict[str, Any]) -> None:
        self._answered.add(tuple(row[name] for name in self.identity))
        self.statuses[row["status"]] += 1

    @property
    def opening_failures(self) -> int:
        return 0 if self.statuses[OK] else self.statuses.total()

    def estimate(self, limits: Limits) -> Estimate:
        """Reads the whole batch, so that a fault in it is found before any call is paid for."""
        seen: set[str] = set()
        sample: list[Asked] = []
        stride = 1
        for key, item in self.remaining():
            if key in seen:
                raise UserError(f"The item id {key!r} is in the batch twice.")
            if len(seen) % stride == 0:
                sample.append(item)
            if len(sample) == 2 * SAMPLE_SIZE:
                sample, stride = sample[::2], stride * 2
            seen.add(key)
        self._total = self.statuses.total() + self._lines_for(seen)
        if not self._total:
            self._check_not_empty()
        return estimate(sample, len(seen), self.settings, limits, self.unit)

    def _check_not_empty(self) -> None:
        if not any(map(self._askable, self.items())):
            raise UserError("The batch has no item with a prompt, a question or evidence.")

    def _lines_for(self, keys: set[str]) -> int:
        """How many lines those calls will add."""
        return len(keys)

    def _askable(self, item: Item) -> bool:
        """Items that came with loaded labels or predictions may have no text to ask about."""
        return self.settings.backend == "baseline" or any(map(item.get, ("prompt", "question", "evidence")))

    def remaining(self) -> Iterator[tuple[Any, Asked]]:
        index, count = self.shard
        for item in islice(self.items(), index, None, count):
            if (item["id"],) not in self._answered and self._askable(item):
                yield item["id"], item

    def claim(self, count: int) -> list[tuple[Any, Asked]]:
        return list(islice(self._unclaimed, count))

    def save(self, results: list[Result]) -> None:
        rows = self._rows(results)
        with self.path.open("ab") as file:
            file.writelines(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in rows)
        for result in results:
            self._spend(vars(result))
        for row in rows:
            self._count(self._counted(row))
        if self.progress:
            self.progress(self.statuses.total(), self._total)

    def _rows(self, results: list[Result]) -> list[dict[str, Any]]:
        return [{"item": result.key, **self._columns, **result.columns()} for result in results]

    def note(self, holdup: str) -> None:
        """The log has it already, and nobody else is watching."""

    def limits(self, changes: Mapping[str, Any]) -> Limits:
        """The limits that `changes` gives, with the caps of an earlier command where it gives none."""
        limits = Limits(**self._record.get("caps", {})).updated(changes)
        self._record["caps"] = {name: getattr(limits, name) for name in CAPS}
        return limits

    def save_ledger(self) -> None:
        with whole_file(self._record_path) as file:
            file.write(orjson.dumps({**self._record, "ledger": self.ledger}, option=orjson.OPT_INDENT_2))
