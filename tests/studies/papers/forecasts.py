"""The second paper's comparisons of the global fit (GF) with its correction (IGF)."""

import numpy as np

from ordwatch import Forecaster
from ordwatch.sources import generate
from ordwatchd.capture import open_capture
from tests.studies.papers.shared import figure
from tests.support.outside import DATA

MODELS = {"gf": "GF", "igf": "IGF", "forecast": "ordwatch", "last": "last value"}


def _forecast(x, train, lag):
    forecaster = Forecaster(dimension=3, lag=lag)
    forecaster.update(x[:train])
    forecaster.hold()  # the paper fits its map once
    return forecaster.update(x[train:])


def comparisons():
    """The second paper: GF, IGF and ordwatch's forecast"""
    results = {"Lorenz": _forecast(generate("lorenz-flow", 600), 140, lag=6)}
    if (path := DATA / "mit_hr.11839.txt").exists():
        with open_capture(path) as heart:
            results["Heart rate"] = _forecast(heart.read_all(), 500, lag=10)
    else:
        yield f"The heart-rate comparison is left out: {path} is absent.\n"
    yield "| Series | Measure | " + " | ".join(MODELS.values()) + " |"
    yield "|---" * (len(MODELS) + 2) + "|"
    remarks = []
    with figure("forecasts", (9, 5)) as drawing:
        grid = drawing.subplots(2, len(results), sharex="col", squeeze=False)
        for (name, rows), (upper, lower) in zip(results.items(), grid.T, strict=True):
            errors = {model: getattr(rows, model) - rows.actual for model in MODELS}
            percent = {model: 100 * np.abs(error / rows.actual) for model, error in errors.items()}
            measures = {
                "mean error, %": [p.mean() for p in percent.values()],
                "RMSE / σ": [np.sqrt(np.mean(e**2)) / rows.actual.std() for e in errors.values()],
            }
            for measure, values in measures.items():
                yield f"| {name} | {measure} | " + " | ".join(f"{v:.3g}" for v in values) + " |"
            gain = np.log(percent["gf"] / percent["igf"])
            remarks.append(
                f"- {name}: IGF's error is below GF's at {np.mean(gain > 0):.0%} of points, "
                f"5 times below at {np.mean(gain > np.log(5)):.0%}, "
                f"and e^4 times below at {np.mean(gain > 4):.0%}"
            )
            for model in ("gf", "igf", "forecast"):
                upper.semilogy(rows.index, percent[model], ".", ms=2, label=MODELS[model])
            upper.set(title=name, ylabel="error, %")
            lower.plot(rows.index, gain, "k.", ms=2)
            lower.axhline(0, color="C3", lw=1)
            lower.set(xlabel="sample", ylabel="ln(GF error / IGF error)")
        handles, labels = grid[0, 0].get_legend_handles_labels()
        drawing.legend(handles, labels, loc="outside upper center", ncols=3, markerscale=5)
    yield from ["", *remarks]
