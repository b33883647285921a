"""Draws a table of results: lines where its rows are sizes, and bars where they have names."""

from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, PercentFormatter

from report import Table, figure, lead, row_label, size_label

OUR_COLOURS = ["#0072b2", "#56b4e9", "#009e73", "#332288"]
PEER_COLOURS = ["#d55e00", "#7f7f7f", "#e69f00", "#cc79a7"]


def colours(table: Table) -> dict[str, str]:
    ours, peers = iter(OUR_COLOURS), iter(PEER_COLOURS)
    return {name: next(ours if name.startswith("Ours") else peers) for name in table.columns}


def plain(label: str) -> str:
    return label.replace("`", "")


def lines(axes: Axes, table: Table) -> None:
    for column, colour in colours(table).items():
        timed = [row for row in table.rows if column in row["seconds"]]
        ours = column.startswith("Ours")
        axes.plot(
            [row["bytes"] for row in timed],
            [row["bytes"] / row["seconds"][column] / 1e6 for row in timed],
            label=plain(column),
            color=colour,
            linewidth=2.5 if ours else 1.5,
            linestyle="--" if "thread" in column else "-",
            marker=".",
            zorder=3 if ours else 2,
        )
    axes.set_xscale("log", base=4)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda size, _: size_label(int(size))))
    axes.set(xlabel="Message size", ylabel="MB/s", ylim=0)
    axes.grid(alpha=0.3)


def bars(axes: Axes, table: Table) -> None:
    """Rows can differ a thousandfold, so each is drawn in proportion to its first column."""
    step = 1 / (len(table.columns) + 1)
    unit = " MB/s" if "bytes" in table.rows[0] else ""
    for place, (column, colour) in enumerate(colours(table).items()):
        timed = {at: row for at, row in enumerate(table.rows) if column in row["seconds"]}
        drawn = axes.barh(
            [at + place * step for at in timed],
            [1 / lead(row, column) for row in timed.values()],
            height=step,
            label=plain(column),
            color=colour,
        )
        labels = [figure(row, column) + unit for row in timed.values()]
        axes.bar_label(drawn, labels, padding=3, fontsize="x-small")
    middles = [at + 0.5 - step for at in range(len(table.rows))]
    axes.set_yticks(middles, [plain(row_label(row)) for row in table.rows])
    axes.invert_yaxis()
    axes.margins(x=0.15, y=0.02)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel="Speed beside the first bar of each group (longer is faster)")


def draw(path: Path, title: str, table: Table) -> None:
    named = "row" in table.rows[0]
    height = 1.8 + 0.13 * len(table.rows) * (len(table.columns) + 1) if named else 4.4
    chart, axes = plt.subplots(figsize=(8, height), layout="constrained")
    (bars if named else lines)(axes, table)
    axes.spines[["top", "right"]].set_visible(False)
    chart.suptitle(title)
    chart.legend(loc="outside lower center", ncols=3, fontsize="small", frameon=False)
    chart.savefig(path, dpi=110)
    plt.close(chart)
