"""`goldgate forecast` with its defaults on each degradation series, and on each battery alone."""

from pathlib import Path
from typing import Any

from goldgate.apps.forecast.flow import forecast
from goldgate.data.series import read_series
from scripts.benchmarks import table

NEEDS_DATA = True


def main(data: Path) -> str:
    rows = []
    for path in sorted((data / "degradation").glob("*.csv")):
        runs = read_series(path).runs
        alone: dict[str, Any] = {
            f"{path.stem}, run {n}": run for n, run in enumerate(runs, 1) if len(runs) > 1
        }
        for name, series in {path.stem: path, **alone}.items():
            result = forecast(series)
            assert result.bit_exact, result.verdicts["rtl"]
            rmse = result.rmse
            rows.append(
                [
                    name,
                    result.samples,
                    *(f"{rmse[kind]:.4g}" for kind in ("persistence", "linear", "float", "rtl")),
                    f"{rmse['rtl'] / rmse['float'] - 1:+.3%}",
                    f"{rmse['rtl'] / min(rmse['persistence'], rmse['linear']) - 1:+.1%}",
                    f"{result.lstm_share:.2f}",
                    f"{result.largest_difference_from_float:.4%}",
                ]
            )
    headings = ["Series", "Predictions", "Last value", "Linear fit", "Float", "RTL"]
    headings += ["RTL against float", "RTL against the better baseline", "LSTM's share"]
    headings += ["Largest difference, of the range"]
    return table(headings, rows)
