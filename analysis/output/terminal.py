import re
from typing import TYPE_CHECKING

from analysis.output.table import SIMULATED, Table
from analysis.output.tables import contrasts_table, heading, methods_table
from analysis.results import Results
from analysis.wording import counted

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text


def print_results(results: Results, console: "Console") -> None:
    if results.simulated:
        console.print(_plain(f"{SIMULATED}: these answers come from scripts, not from people.", "bold yellow"))
    for sentence in results.overview():
        console.print(_plain(sentence), soft_wrap=True)
    for analysis in results.analyses:
        console.print()
        size = f"{counted(analysis.n_participants, 'participant')}, {counted(analysis.n_items, 'item')}"
        console.rule(_plain(f"{heading(analysis)} ({size})", "bold"), align="left", style="dim")
        for table in (methods_table(analysis), contrasts_table(analysis)):
            if table.rows:
                print_table(table, console, results.simulated, titled=False)
        for contrast in analysis.contrasts:
            for verdict in contrast.verdicts.values():
                console.print(_plain(f"• {verdict.sentence}", "bold" if verdict.significant else ""), soft_wrap=True)


def print_table(table: Table, console: "Console", simulated: bool, *, titled: bool = True) -> None:
    from rich import box
    from rich.table import Table as RichTable

    console.print()
    if title := table.caption(simulated) if titled else SIMULATED * simulated:
        console.print(_plain(title, "bold" if titled else "yellow"), soft_wrap=True)
    shown = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in table.columns:
        title = column.title.replace("p, ", "p\n")
        shown.add_column(_plain(title), justify="right" if column.show else "left", overflow="fold")
    for row in table.texts():
        shown.add_row(*map(_plain, row))
    console.print(shown)
    if table.note:
        console.print(_plain(table.note, "dim"))


def _plain(text: str, style: str = "") -> "Text":
    """Names from a file are neither rich's markup nor the terminal's escape codes."""
    from rich.text import Text

    # A pipe on Windows has no minus sign.
    return Text(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "", text).replace("−", "-"), style)
