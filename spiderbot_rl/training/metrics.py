"""Average a run's figures and write them to metrics.csv and TensorBoard."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from torch.utils.tensorboard import SummaryWriter

from spiderbot_rl.errors import RunError
from spiderbot_rl.files import write_atomically

METRICS_FILE = "metrics.csv"
FORMAT_VERSION = 1
LEADING_COLUMNS = ("steps", "seconds", "steps_per_second")


class MetricsLog:
    """A row holds the means of what was added since the row before. An empty cell had nothing."""

    def __init__(self, folder: Path, names: Iterable[str], steps: int) -> None:
        """Rows after `steps`, left by a run that was killed after its checkpoint, are dropped."""
        self._path = folder / METRICS_FILE
        self._columns = [*LEADING_COLUMNS, *names, "format_version"]
        self._values: dict[str, list[float]] = defaultdict(list)
        write_atomically(self._path, ",".join(self._columns) + "\n" + self._rows_until(steps))
        self._board = SummaryWriter(str(folder / "tensorboard"), purge_step=steps + 1)

    def add(self, values: Iterable[tuple[str, float]]) -> None:
        for name, value in values:
            if not math.isnan(value):
                self._values[name].append(value)

    def write(self, steps: int, seconds: float, steps_per_second: float) -> dict[str, float]:
        row = {name: sum(values) / len(values) for name, values in self._values.items()}
        row["steps_per_second"] = steps_per_second
        self._values.clear()
        cells = {name: f"{value:.5g}" for name, value in row.items()}
        cells |= {"steps": str(steps), "seconds": f"{seconds:.2f}"}
        try:
            with self._path.open("a") as file:
                file.write(self._line(cells))
        except OSError as error:
            raise RunError(
                f"Cannot write {self._path}: {error.strerror}. Free some space."
            ) from None
        for name, value in row.items():
            self._board.add_scalar(name, value, steps)
        return row

    def close(self) -> None:
        self._board.close()

    def _line(self, cells: Mapping[str, str]) -> str:
        cells = {**cells, "format_version": str(FORMAT_VERSION)}
        return ",".join(cells.get(name, "") for name in self._columns) + "\n"

    def _rows_until(self, steps: int) -> str:
        if not self._path.exists():
            return ""
        # What follows the last line end is a row cut short, or nothing.
        lines = self._path.read_text(errors="replace").split("\n")[:-1]
        rows = (dict(zip(lines[0].split(","), line.split(","), strict=False)) for line in lines[1:])
        return "".join(
            self._line(row)
            for row in rows
            if row.get("steps", "").isdecimal() and int(row["steps"]) <= steps
        )
