"""The chart in docs/performance.md."""

from pathlib import Path

from matplotlib import rcParams
from matplotlib.figure import Figure

COLOURS = {"Floor": "#b8b8b8", "Holdfast": "#1f6fb2", "OPA": "#e08a1e"}


def bars(rows: dict[str, dict[str, float]], unit: str, path: Path) -> None:
    rcParams["svg.fonttype"] = "none"
    figure = Figure(figsize=(8, 4.2), layout="tight")
    axes = figure.subplots()
    for offset, (name, colour) in enumerate(COLOURS.items()):
        places = [i + (offset - 1) * 0.28 for i in range(len(rows))]
        drawn = axes.barh(
            places, [row[name] for row in rows.values()], 0.26, label=name, color=colour
        )
        axes.bar_label(drawn, fmt="%.0f", padding=3, fontsize=8)
    axes.set_yticks(range(len(rows)), list(rows))
    axes.invert_yaxis()
    axes.set_xlabel(unit)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})
    print(f"The plot is in {path}")
