"""Rebuild the shipped network and tables: `python -m ordwatch.flicker.build [FOLDER]`."""

import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from ordwatch.flicker import tables
from ordwatch.flicker.build.calibration import ALPHAS, calibrate
from ordwatch.flicker.build.simulation import simulate
from ordwatch.flicker.build.training import train

SEED = 2021


def main(folder: Path) -> None:
    for_training, for_trials, for_curve = np.random.default_rng(SEED).spawn(3)
    print("training the network", flush=True)
    network = train(for_training)
    trials = []
    for alpha, random in zip(ALPHAS, for_trials.spawn(len(ALPHAS)), strict=True):
        print(f"simulating α = {alpha:g}", flush=True)
        trials.append(simulate(float(alpha), network, random))
    reference = calibrate(trials, network, for_curve)
    np.savez(folder / "network.npz", **network._asdict())
    np.savez(folder / "reference.npz", **asdict(reference))


if __name__ == "__main__":
    with threadpool_limits(1):  # the order of a sum, and so its last bits, depends on the threads
        main(Path(sys.argv[1]) if len(sys.argv) > 1 else tables.FOLDER)
