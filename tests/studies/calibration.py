"""How well α_e and the Ω threshold hold on fresh noise: the tables in docs/method.md."""

import numpy as np

from tests.support.flicker import alpha_errors, long_series, shares_over_threshold

random = np.random.default_rng(314)
RATES = (0.01, 0.001)
WINDOWS = (100, 777, 3000, 16384, 50_000)

print("| Samples | RMSE of α_e, α from −1 to 3 | Bias on white noise |\n|---|---|---|")
for length in (1 << 10, 1 << 14):
    errors = alpha_errors(random.uniform(-1, 3, 6000), length, random)
    bias = alpha_errors(np.zeros(6000), length, random).mean()
    print(f"| {length:,} | {np.sqrt(np.mean(errors**2)):.4f} | {bias:+.4f} |", flush=True)


def report(name, series, windows):
    shares = shares_over_threshold(series, windows, RATES)
    cells = [" / ".join(f"{shares[w, rate] / rate:.2f}" for rate in RATES) for w in windows]
    print("|", name, "|", " | ".join(cells), "|", flush=True)


print("\n| Noise |", " | ".join(f"{w:,}" for w in WINDOWS), "|\n|---" + "|---" * len(WINDOWS) + "|")
for alpha in (-1, 0, 0.6, 1, 1.6, 2, 2.2, 2.5):
    report(f"α = {alpha}", long_series(alpha, 64, 1 << 22, random), WINDOWS)
for levels in (2, 256):
    series = (random.integers(0, levels, 1 << 22, np.uint8) for _ in range(64))
    report(f"White, {levels} levels", series, WINDOWS)
