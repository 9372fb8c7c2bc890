"""Results do not depend on who ran them: one simulator, several, a cluster, or an earlier run."""

import numpy as np
import pytest

from goldgate.runs import worker
from goldgate.runs.job import Job
from goldgate.runs.measure import BatchPlan, measure
from tb.bench import SIM
from tb.host.sim.copy_engine import CopyEngine
from tb.networks import Network, random_codes


@pytest.fixture(scope="module")
def run():
    net = Network()
    graph = net.graph(net.reshape(net.input((3, 3, 5)), (1, 9, 5)))
    engine, codes = CopyEngine(), random_codes(graph, 22)

    def run(count=22, **options):
        job = Job.compile(engine, engine.configure(), graph, SIM)
        plan = BatchPlan.of(job, count)
        measured = measure(job, [codes[0][:count]], plan, **options)
        assert measured.failure is None
        np.testing.assert_array_equal(
            *measured.outputs.values(), codes[0][:count].reshape(-1, 1, 9, 5)
        )
        return measured

    yield run
    worker.stop_idle_simulators()


@pytest.mark.parametrize("count", [1, 2, 22])
def test_cycles_follow_their_definitions(run, count):
    cycles = run(count).cycles
    assert cycles["cold"] == cycles["latency"] > 32
    assert cycles["latency"] <= cycles["interval"] <= cycles["latency"] + 1  # unaligned samples
    assert cycles["batch"] == pytest.approx(count * cycles["interval"], rel=0.03)


def test_any_number_of_jobs_gives_the_same(run):
    assert run(jobs=1).cycles == run(jobs=3).cycles


def test_a_further_run_starts_no_simulator(run, monkeypatch):
    run(jobs=1)
    monkeypatch.setattr(Job, "session", pytest.fail)
    run(jobs=1)


def test_an_interrupted_run_resumes(run, tmp_path):
    kept = tmp_path / "kept"

    def interrupt(cycles):
        if len(list(kept.glob("*.npz"))) == 3:
            raise KeyboardInterrupt

    whole = run(jobs=1)
    with pytest.raises(KeyboardInterrupt):
        run(jobs=1, resume=kept, on_cycles=interrupt)
    resumed = run(jobs=1, resume=kept)
    assert resumed.cycles == whole.cycles
    assert resumed.simulated_cycles < 0.7 * whole.simulated_cycles
    assert not kept.exists()


@pytest.mark.nightly
def test_a_cluster_that_loses_a_worker_gives_the_same(run):
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        victims = [cluster.workers[0].process.process]

        def kill_one(cycles):
            if cycles and victims:
                victims.pop()._process.kill()

        assert run(cluster=cluster.scheduler_address, on_cycles=kill_one).cycles == run().cycles
        assert not victims
