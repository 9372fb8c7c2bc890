"""How the streaming compiler plans for each device."""

from dataclasses import replace

import pytest

from goldgate.engines.stream.engine import ENGINE
from goldgate.errors import InputError
from goldgate.golden.graph import INT8
from goldgate.targets.devices import DEVICES, ECP5_25F, ECP5_45F, ECP5_85F, ZYNQ_7020
from goldgate.tools.simulators import lint
from tb.networks import Network, random_codes
from tb.stream.chains import classifier, deep
from tb.stream.programs import built_in, compiled, measure


def estimated(graph, device, **parameters):
    return ENGINE.estimate(graph, ENGINE.configure(None, parameters, INT8, None, device))


def test_a_larger_device_gets_a_faster_pipeline_that_fits_it():
    devices = (ECP5_25F, ECP5_45F, ECP5_85F)
    estimates = [estimated(classifier(), device) for device in devices]
    assert all(device.fits(each.area) for device, each in zip(devices, estimates, strict=True))
    intervals = [each.interval for each in estimates]
    assert intervals == sorted(set(intervals), reverse=True)


@pytest.mark.parametrize(("device", "products"), [(ZYNQ_7020, 2), (ECP5_85F, 1)])
def test_two_filters_share_only_a_wide_multiplier(device, products):
    conv = compiled(classifier(), device, PARALLELISM="1x1x6").plan.pipeline.sections[0].worker
    assert conv.multipliers == 6 * 9 == products * conv.area.dsp


def test_a_pipeline_that_is_short_of_luts_takes_fewer_multipliers():
    graph = classifier()
    fastest = estimated(graph, ECP5_85F)
    narrow = replace(ECP5_85F, resources=replace(ECP5_85F.resources, lut=fastest.area.lut))
    fitted = estimated(graph, narrow)
    assert narrow.fits(fitted.area) and not narrow.fits(fastest.area)
    assert fitted.interval >= fastest.interval and len(fitted.notes) == 1
    tiny = replace(ECP5_85F, resources=replace(ECP5_85F.resources, lut=100))
    unfit = estimated(graph, tiny)
    assert unfit.area == fastest.area and "larger --device" in unfit.notes[-1]


def test_too_many_layers_for_the_multipliers_name_a_larger_device():
    (reason,) = ENGINE.refusals(deep(8), ENGINE.configure(platform=ECP5_25F))
    assert "may use 28: choose a larger --device" in reason


@pytest.mark.parametrize("device", DEVICES.values(), ids=DEVICES)
def test_the_sweep_ends_with_all_of_a_devices_multipliers(device):
    budgets = [each["DSP"] for each in ENGINE.sweep(ENGINE.configure(platform=device))]
    assert budgets == sorted(set(budgets)) and budgets[-1] == device.resources.dsp


def test_built_hardware_keeps_its_family(tmp_path):
    first, second = classifier(1), classifier(2)
    built = compiled(first, ECP5_45F, SPARE_BITS=2)
    built_in(tmp_path, built, random_codes(first, 1))
    for program in (compiled(second, BUILT=tmp_path), compiled(second, ECP5_45F, BUILT=tmp_path)):
        assert program.design.files() == built.design.files()
        assert program.plan.config.device == ECP5_45F
    with pytest.raises(InputError, match="is for the ECP5 45F, and not the Artix-7 35T"):
        compiled(second, DEVICES["Artix-7 35T"], BUILT=tmp_path)


def test_a_small_budget_chooses_among_many_parts_of_a_window():
    net = Network()
    graph = net.graph(net.conv(net.input((3, 4, 3)), 2, padding="same"))
    program = compiled(graph, ECP5_25F, DSP=5)
    conv = program.plan.pipeline.sections[0].worker.parameters
    assert conv["CHANNELS"] / conv["IN_MAPS"] > 8
    lint(program.design)
    assert measure(graph, program, random_codes(graph, 4))[1] == program.interval


def test_a_source_that_is_held_back_leaves_no_stage_idle():
    """The slow layer is last, so every buffer before it fills and every gate keeps closing."""
    net = Network()
    x = net.conv(net.conv(net.input((6, 6, 1)), 2, kernel=1), 6, kernel=1)
    graph = net.graph(net.conv(net.max_pool(x, 3, 1, padding="same"), 3, kernel=2))
    program = compiled(graph, ECP5_85F, PARALLELISM="1x1x2,1x2x1,1x2x1")
    assert program.interval > 6 * 6 * 6
    found = measure(graph, program, random_codes(graph, 7), "icarus")
    assert found == (program.latency, program.interval)


def test_a_buffer_feeds_its_stage_until_the_beats_from_its_gate_arrive():
    """Two layers are between the gate and the buffer, and the third takes two cycles a beat."""
    net = Network()
    x = net.conv(net.conv(net.input((6, 6, 1)), 1, kernel=1), 1, kernel=1)
    graph = net.graph(net.conv(x, 2, kernel=1))
    program = compiled(graph, ECP5_85F, PARALLELISM="1x1x1,1x1x1,1x1x1")
    assert measure(graph, program, random_codes(graph, 7), "icarus") == (program.latency, 2 * 6 * 6)
