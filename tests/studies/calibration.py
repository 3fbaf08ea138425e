"""How well α_e and the Ω threshold hold on fresh noise: the tables in docs/method.md."""

import numpy as np

from tests.support.flicker import alpha_errors, long_series, shares_over_threshold

RATES = (0.01, 0.001)
WINDOWS = (100, 777, 3000, 16384, 50_000)
LONG_WINDOWS = (300_000, 1 << 20)  # too few of these can be made to test any rarer rate

random = np.random.default_rng(314)


def table(sources, windows, rates):
    print(
        "\n| Noise |",
        " | ".join(f"{w:,}" for w in windows),
        "|\n" + "|---" * len(windows) + "|---|",
    )
    for name, series in sources:
        shares = shares_over_threshold(series, windows, rates)
        cells = [" / ".join(f"{shares[w, rate] / rate:.2f}" for rate in rates) for w in windows]
        print("|", name, "|", " | ".join(cells), "|", flush=True)


def flicker(alphas, count, length):
    return [(f"α = {alpha}", long_series(alpha, count, length, random)) for alpha in alphas]


def white(levels, count, length):
    series = (random.integers(0, levels, length, np.uint8) for _ in range(count))
    return f"White, {levels} levels", series


print("| Samples | RMSE of α_e, α from −1 to 3 | Bias on white noise |\n|---|---|---|")
for length in (1 << 10, 1 << 14):
    errors = alpha_errors(random.uniform(-1, 3, 6000), length, random)
    bias = alpha_errors(np.zeros(6000), length, random).mean()
    print(f"| {length:,} | {np.sqrt(np.mean(errors**2)):.4f} | {bias:+.4f} |", flush=True)

alphas = (-1, 0, 0.6, 1, 1.6, 2, 2.2, 2.5)
table(
    [*flicker(alphas, 96, 1 << 22), white(2, 96, 1 << 22), white(256, 96, 1 << 22)], WINDOWS, RATES
)
table([*flicker((1.1, 2.2, 2.5), 24, 1 << 24), white(2, 100, 1 << 24)], LONG_WINDOWS, (0.1, 0.01))
