"""The first two verdicts of a run, with the golden model in the RTL's place."""

from goldgate.flows.faithfulness import add_faithfulness
from goldgate.flows.prepare import prepare
from goldgate.report.result import Result


def judged(model, inputs=None, **options):
    prepared = prepare(model, inputs, **options)
    report = {"layers": prepared.target.layer_rows({}), "notes": []}
    add_faithfulness(report, prepared)
    return Result.of("compile", report, None)
