"""The two tables of docs/metrics.md.

    metrics.py names                   the metrics that it lists
    metrics.py alerts CALM TROUBLED    a file for `promtool test rules`, from two metrics.prom

In that test two hosts are scraped each minute, and the second does not lead. They give CALM for
ten minutes, and then TROUBLED. Each alert must be silent at first, and then fire.
"""

import json
import re
import sys
import time
from pathlib import Path

import manual

CALM_S = 600
HOSTS = ("first", "second")

# How many series each alert has in the end.
FIRES = {
    "A job in trouble": len(HOSTS),
    "A crash loop": len(HOSTS),
    "A nightly job that has stopped succeeding": len(HOSTS),
    "A node that is down, told once": 1,
    "A store that takes no writes": len(HOSTS),
}

# Trouble that one daemon cannot be brought to in a moment. Only values change, of real series.
STAGED = {
    r'jobfs_job_last_success_timestamp_seconds\{job_name="backup"\}': time.time() - 27 * 3600,
    r'jobfs_node_state\{.*state="down"\}': 1,
    r"jobfs_store_up": 0,
}


def rows(head: str) -> list[list[str]]:
    """Of the table whose first column has that head."""
    tables: dict[str, list[list[str]]] = {}
    for cells in manual.table("docs/metrics.md", "metrics"):
        if cells[0].strip() in ("`jobfs_`", "To alert on"):
            table = tables[cells[0].strip()] = []
        else:
            table.append(cells)
    return tables[head]


def names() -> list[str]:
    return sorted(f"jobfs_{name}" for cells in rows("`jobfs_`") for name in manual.quoted(cells[0]))


def samples(file: str) -> dict[str, float]:
    lines = [line for line in Path(file).read_text().splitlines() if not line.startswith("#")]
    return {series: float(value) for series, value in (line.rsplit(" ", 1) for line in lines)}


def scraped(host: str, series: str, calm: float | None, troubled: float | None) -> dict[str, str]:
    def written(value: float | None) -> str:
        if value is None:
            return "stale"
        if "_timestamp_" in series:  # The clock of promtool starts at 0.
            value += CALM_S - time.time()
        return "0" if series == "jobfs_leads" and host != HOSTS[0] else f"{value:f}"

    name, _, labels = series.removesuffix("}").partition("{")
    return {"series": f'{name}{{instance="{host}",{labels}}}',
            "values": " ".join([written(calm)] * (CALM_S // 60 + 1) + [written(troubled)])}


def alerts(calm: dict[str, float], troubled: dict[str, float]) -> object:
    for pattern, value in STAGED.items():
        (series,) = (series for series in troubled if re.fullmatch(pattern, series))
        troubled[series] = value
    expressions = {title.strip(): manual.quoted(cell)[0] for title, cell in rows("To alert on")}
    if differing := expressions.keys() ^ FIRES.keys():
        sys.exit(f"the page and FIRES in metrics.py differ in: {differing}")
    real = {series.partition("{")[0] for series in calm}
    if unknown := set(re.findall(r"jobfs_\w+", " ".join(expressions.values()))) - real:
        sys.exit(f"metrics.prom has no {unknown}")
    return {"tests": [{
        "interval": "1m",
        "input_series": [scraped(host, series, calm.get(series), troubled.get(series))
                         for host in HOSTS for series in calm | troubled],
        "promql_expr_test": [
            {"expr": f"count({expression}) or vector(0)", "eval_time": f"{at_s}s",
             "exp_samples": [{"labels": "{}", "value": count}]}
            for title, expression in expressions.items()
            for at_s, count in ((CALM_S, 0), (CALM_S + 60, FIRES[title]))],
    }]}


def main() -> None:
    match sys.argv[1:]:
        case ["names"]:
            print(*names(), sep="\n")
        case ["alerts", calm, troubled]:
            json.dump(alerts(samples(calm), samples(troubled)), sys.stdout)  # JSON is YAML.
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
