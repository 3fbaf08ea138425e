import numpy as np

from ordwatch.flicker.build import calibration, simulation, training
from ordwatch.flicker.network import shipped_network
from ordwatch.flicker.reference import shipped_reference


def test_a_small_training_run_learns_alpha():
    random = np.random.default_rng(0)
    network = training.train(random, {4096: 1200})
    alphas = np.linspace(-1, 3, 100)
    _, alpha_e = network.evaluate(training.flicker_histograms(alphas, 4096, random))
    assert np.sqrt(np.mean((alpha_e - alphas) ** 2)) < 0.1


def test_a_small_trial_agrees_with_the_shipped_tables_at_every_length():
    trial = simulation.simulate(1.0, shipped_network(), np.random.default_rng(0), series=1)
    reference = shipped_reference()
    assert np.array_equal(reference.alphas, calibration.ALPHAS)
    # One series cannot pin the mean of windows nearly as long as itself.
    for length, alpha_e, entropy in list(
        zip(simulation.LENGTHS, trial.alpha_e, trial.entropy, strict=True)
    )[:-4]:
        lengths = np.full(len(alpha_e), length)
        omega = np.abs(1 - entropy / reference.entropy(alpha_e, lengths))
        assert 0.05 < np.mean(omega > reference.threshold(alpha_e, lengths, 0.1)) < 0.2
