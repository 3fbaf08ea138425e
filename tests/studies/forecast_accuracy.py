"""Print the tables of docs/forecasting.md: `python -m tests.studies.forecast_accuracy [PART...]`.

The parts are `signals`, `sensors`, `tuned` and `untuned`. The last two need `dysts`.
"""

import sys

import numpy as np

from ordwatch import Forecaster
from ordwatch.forecast import MODELS
from tests.core.forecast import signals
from tests.core.forecast.signals import best_baseline, coverage, forecasts_after, nrmse
from tests.studies import attractors

SEEDS = range(20, 40)  # none of them was used to choose a constant of the method
LENGTH, TRAIN = 6000, 2000
SIMULATED = {
    "White noise": signals.noise,
    "Random walk": signals.walk,
    "AR(2)": signals.autoregressive,
    "AR(2), 15% missing": lambda n, s: signals.with_gaps(signals.autoregressive(n, s), 0.15),
    "Trend plus noise": signals.trend,
    "Sine, 10% noise": lambda n, seed: signals.sine(n, seed, noise_share=0.1),
    "Temperature in 0.1° steps": signals.temperature,
    "Random bits": signals.bits,
    "Logistic map": signals.logistic,
    "Hénon map": signals.henon,
    "Lorenz, dt 0.01": signals.lorenz,
    "Lorenz, dt 0.01, 1% noise": lambda n, seed: signals.lorenz(n, seed, noise_share=0.01),
    "Lorenz, dt 0.1": lambda n, seed: signals.lorenz(n, seed, dt=0.1),
}


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def print_accuracy(name, runs):
    models = ("last", "gf", "igf", "forecast")
    medians = [f"{np.median([nrmse(made, model) for made in runs]):#.3g}" for model in models]
    worst = max(nrmse(made) / best_baseline(made) for made in runs)
    covered = sorted({f"{100 * pick(map(coverage, runs)):.1f}" for pick in (min, max)})
    print_row(name, *medians, f"{worst:#.3g}", "–".join(covered) + "%")


def print_papers_lorenz():
    x = signals.lorenz(600)
    print_row("GF map", "GF, mean error", "IGF, mean error", "IGF, RMSE", "`forecast`, RMSE")
    print("|---" * 5 + "|")
    for label in ("refitted", "held"):
        forecaster = Forecaster(dimension=3, lag=6)
        forecaster.update(x[:140])
        if label == "held":
            forecaster.hold()
        made = forecaster.update(x[140:])
        percentages = (f"{signals.percentage_error(made, name):.3g}%" for name in ("gf", "igf"))
        errors = (f"{nrmse(made, name) * made.actual.std():.2g}" for name in ("igf", "forecast"))
        print_row(label, *percentages, *errors)


def print_sensors():
    print_row("Series", "Best simple rule", "`forecast`", "Ratio")
    print("|---" * 4 + "|")
    for name, x in signals.sensors().items():
        ours, best = nrmse(forecasts_after(x, 1000)), signals.best_simple_rule(x, 1000)
        print_row(name, f"{best:#.3g}", f"{ours:#.3g}", f"{ours / best:.2f}")


def print_chaos(names):
    print_row("System", "IGF", "Peer", "`forecast`", "Over the peer", "Over its best model")
    print("|---" * 6 + "|")
    for noise, search in ((0, attractors.CLEAN), (0.01, attractors.NOISY)):
        rows = []
        for name in names:
            x = attractors.with_noise(attractors.trajectory(name), noise)
            made = forecasts_after(x, attractors.TRAIN)
            errors = attractors.peer(x, attractors.TRAIN, search) - made.actual
            ours, peer = nrmse(made), np.sqrt(np.mean(errors**2)) / made.actual.std()
            best = min(nrmse(made, model) for model in MODELS)
            rows.append((nrmse(made, "igf"), peer, ours, ours / peer, ours / best))
            print_row(name, *(f"{value:.3g}" for value in rows[-1]))
        means = np.exp(np.log(rows).mean(axis=0))
        print_row(f"Geometric mean, {noise:.0%} noise", *(f"{value:.3g}" for value in means))


def print_signals():
    print_row("Signal", "Last value", "GF", "IGF", "`forecast`", "Worst ratio", "Interval held")
    print("|---" * 7 + "|")
    print_accuracy("Santa Fe laser (4,000)", [forecasts_after(signals.laser(), 4000)])
    print_accuracy("Heart rate (500)", [forecasts_after(signals.heart_rate(), 500)])
    print_accuracy("Rössler, dt 0.1", [forecasts_after(signals.rossler(LENGTH), TRAIN)])
    for name, source in SIMULATED.items():
        print_accuracy(name, [forecasts_after(source(LENGTH, seed), TRAIN) for seed in SEEDS])
    print()
    print_papers_lorenz()


PARTS = {
    "signals": print_signals,
    "sensors": print_sensors,
    "tuned": lambda: print_chaos(attractors.TUNED),
    "untuned": lambda: print_chaos(attractors.untuned()),
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
        print()
