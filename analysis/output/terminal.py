"""Results as text for a terminal."""

import re

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from analysis.output.sections import Card, result_sections
from analysis.output.table import SIMULATED, Table
from analysis.results import Results


def print_results(results: Results, console: Console) -> None:
    """Every task and the main measures of the trials. The summary comes last, where it is still on the screen."""
    if results.simulated:
        console.print(_plain(f"{SIMULATED}: these answers come from scripts, not from people.", "bold yellow"))
    for sentence in results.overview():
        console.print(_plain(sentence), soft_wrap=True)
    sections = sorted(result_sections(results), key=lambda section: section.title == "Summary")
    for section in sections:
        for card in (card for card in section.cards if not card.secondary):
            _print_card(f"{section.title}: {card.title}", card, console, results.simulated)
    if others := dict.fromkeys(card.title for section in sections for card in section.cards if card.secondary):
        console.print(_plain(f"\nThe report also has the tables and verdicts of: {'; '.join(others)}."), soft_wrap=True)


def _print_card(title: str, card: Card, console: Console, simulated: bool) -> None:
    console.print()
    console.rule(_plain(title, "bold"), align="left", style="dim")
    if card.subtitle:
        console.print(_plain(card.subtitle), soft_wrap=True)
    for table in card.tables.values():
        print_table(table, console, simulated, titled=False)
    for claim in card.claims:
        if not card.tables:
            console.print(_plain(claim.title), soft_wrap=True)
        for verdict in claim.verdicts:
            console.print(_plain(f"• {verdict.sentence}", "bold" if verdict.significant else ""), soft_wrap=True)


def print_table(table: Table, console: Console, simulated: bool, *, titled: bool = True) -> None:
    console.print()
    if title := table.caption(simulated) if titled else SIMULATED * simulated:
        console.print(_plain(title, "bold" if titled else "yellow"), soft_wrap=True)
    shown = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in table.columns:
        title = column.title
        shown.add_column(_plain(title), justify="right" if column.show else "left", overflow="fold")
    for row in table.texts():
        shown.add_row(*map(_plain, row))
    console.print(shown)
    if table.note:
        console.print(_plain(table.note, "dim"))


def _plain(text: str, style: str = "") -> Text:
    """Names from a file are neither rich's markup nor the terminal's escape codes."""
    # A pipe on Windows has no minus sign.
    return Text(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "", text).replace("−", "-"), style)
