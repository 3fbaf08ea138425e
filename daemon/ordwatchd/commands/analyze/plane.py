"""The (α_e, entropy) plane, with the band that flicker noise lies in."""

from typing import TYPE_CHECKING

import numpy as np

from ordwatch.flicker.reference import MAX_FLICKER_ALPHA, omega_threshold, reference_entropy
from ordwatchd.commands.analyze.channel import Analysis
from ordwatchd.commands.analyze.report import TRUSTED_ALPHAS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, which colour-blind readers can tell apart.
VERDICT_COLOURS = {
    "white": "#0072b2",
    "flicker": "#56b4e9",
    "coloured": "#009e73",
    "deterministic": "#d55e00",
    "periodic": "#cc79a7",
    "stuck": "#000000",
}


def draw_flicker_band(
    axes: "Axes", low: float, high: float, length: int, false_alarm: float
) -> None:
    """Draw flicker noise's entropy from α_e `low` to `high`, and where Ω is within threshold."""
    alpha_e = np.linspace(low, high, 200)
    curve = reference_entropy(alpha_e, length)
    band = curve * omega_threshold(alpha_e, length, false_alarm)
    lower, upper = np.clip([curve - band, curve + band], 0, 1)
    noise = alpha_e <= MAX_FLICKER_ALPHA
    label = "Ω within its threshold"
    axes.fill_between(alpha_e, lower, upper, noise.tolist(), color="0.82", lw=0, label=label)
    axes.plot(alpha_e, curve, color="0.2", lw=1, label="flicker noise")
    axes.set(xlabel="α_e", ylabel="permutation entropy")


def draw_plane(axes: "Axes", analysis: Analysis, close: bool) -> None:
    """The band is often thinner than a line on the whole plane, so one panel is a close-up."""
    timeline = analysis.timeline
    alpha_e, entropy = timeline.column("alpha_e"), timeline.column("entropy")
    low, high = TRUSTED_ALPHAS
    if close:
        near, margin = alpha_e.clip(low, high), max(0.05, 0.2 * np.ptp(alpha_e))
        low, high = max(near.min() - margin, low), min(near.max() + margin, high)
    draw_flicker_band(axes, low, high, analysis.window, analysis.settings.false_alarm)
    size = 10 if len(alpha_e) > 20 else 30
    for verdict, _ in timeline.verdicts():
        rows = timeline.column("verdict") == verdict
        colour = VERDICT_COLOURS[verdict]
        axes.scatter(alpha_e[rows], entropy[rows], size, colour, lw=0, label=verdict, zorder=3)
    axes.ticklabel_format(useOffset=False)
    if close:
        axes.set_title("close up", loc="left", fontsize="medium")
    else:
        axes.legend(fontsize="small", frameon=True)
