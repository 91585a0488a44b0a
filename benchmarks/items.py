"""How long `load_study --open` takes on a table of imported items, as a whole command.

python -m benchmarks.items
"""

import time

from tests.own_items import FACTORS, LOANS, TWO_STAGES, write_loans
from tests.services.installation import Installation, write_study
from tests.services.stack import Stack

SIZES = (8, 1000, 10_000)


def main() -> None:
    print("| Items | Stimuli | Seconds |\n| --- | --- | --- |")
    with Stack() as stack:
        installation = Installation(stack.folder / "home")
        installation.command("migrate")
        for size in SIZES:
            study = {"slug": f"s{size}", "title": "Loans", "items": {"loans": LOANS}, "factors": FACTORS}
            path = write_study(write_loans(stack.folder, size), study | {"blocks": [TWO_STAGES | {"items_each": 8}]})
            [(before,)] = installation.query("SELECT COUNT(*) FROM surveys_stimulus")
            start = time.perf_counter()
            installation.command("load_study", path, "--open")
            seconds = time.perf_counter() - start
            [(after,)] = installation.query("SELECT COUNT(*) FROM surveys_stimulus")
            print(f"| {size:,} | {after - before:,} | {seconds:.1f} |", flush=True)


if __name__ == "__main__":
    main()
