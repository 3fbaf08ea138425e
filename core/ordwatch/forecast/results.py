"""What a forecaster hands back."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from ordwatch.arrays import Floats, Ints

MODELS = ("last", "linear", "recent", "corrected", "kernel", "gf", "igf")
"""The models. The paper's two, which come last, are reported but not blended."""

# The rows of the table that the models, the blend and the interval fill in, a column a sample.
LAST, LINEAR, RECENT, CORRECTED, KERNEL, GF, IGF = range(len(MODELS))
FORECAST, LOWER, UPPER, LEADER, ACTUAL, ROWS = range(len(MODELS), len(MODELS) + 6)


@dataclass(frozen=True)
class Forecast:
    """The forecast of sample `index`, with its 90% interval.

    `model` has the most weight in the blend. `gf` and `igf` are the paper's two forecasts.
    """

    index: int
    forecast: float
    lower: float
    upper: float
    model: str
    gf: float
    igf: float

    @classmethod
    def from_column(cls, index: int, column: Floats) -> "Forecast":
        row = column.tolist()
        model = MODELS[int(row[LEADER])]
        return cls(index, row[FORECAST], row[LOWER], row[UPPER], model, row[GF], row[IGF])


@dataclass(frozen=True)
class ForecastReport:
    """A forecaster's state. `nrmse` is the recent RMSE over the samples' standard deviation.

    That has a key for each of `MODELS` and one for `forecast`, or none while nothing has varied.
    """

    next: Forecast | None = None
    nrmse: Mapping[str, float] = field(default_factory=dict)
    value: float | None = None
    samples_scored: int = 0


class _Row:
    """An attribute of `Forecasts` that is one row of its table."""

    def __init__(self, row: int) -> None:
        self._row = row

    def __get__(self, forecasts: "Forecasts", owner: type | None = None) -> Floats:
        values: Floats = forecasts.table[self._row]
        return values


class Forecasts:
    """The forecasts made during one update, each before its sample was seen, as arrays."""

    actual = _Row(ACTUAL)
    forecast = _Row(FORECAST)
    lower = _Row(LOWER)
    upper = _Row(UPPER)
    gf = _Row(GF)
    igf = _Row(IGF)
    last = _Row(LAST)

    def __init__(self, index: Ints, table: Floats) -> None:
        self.index = index
        self.table = table

    @property
    def leader(self) -> Ints:
        """The position in `MODELS` of the model with the most weight."""
        leader: Ints = self.table[LEADER].astype(np.int64)
        return leader

    @property
    def model(self) -> list[str]:
        return [MODELS[leader] for leader in self.leader.tolist()]

    def of(self, model: str) -> Floats:
        """Return the forecasts of one of `MODELS`."""
        values: Floats = self.table[MODELS.index(model)]
        return values

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, position: int) -> Forecast:
        return Forecast.from_column(int(self.index[position]), self.table[:, position])

    def __iter__(self) -> Iterator[Forecast]:
        return (self[position] for position in range(len(self)))
