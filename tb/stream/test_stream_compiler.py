"""What the streaming compiler decides and refuses."""

from dataclasses import replace

import numpy as np
import pytest

from goldgate.engines.memories import memory
from goldgate.engines.stream import upgrades
from goldgate.engines.stream.engine import ENGINE
from goldgate.errors import InputError, UnsupportedError
from goldgate.golden.fixed_point import Rescale, requantize
from goldgate.golden.graph import INT8, INT16
from goldgate.runs.target import Target
from goldgate.tools.simulators import lint
from tb.networks import Network, random_codes
from tb.stream.chains import Q23_8, classifier, deep, with_layer
from tb.stream.programs import built_in, compiled, deployed, measure


def refusals(graph, **parameters):
    return ENGINE.refusals(graph, ENGINE.configure(None, parameters, graph.input_format))


def sections(program):
    return program.plan.pipeline.sections


def test_every_obstacle_is_listed_with_a_pointer_to_the_array():
    net = Network()
    x = net.input((6, 6, 2))
    y = net.add(net.conv(x, 2), net.conv(x, 2))
    reasons = refusals(net.graph(net.conv(net.upsample(y), 1), y))
    assert [reason.split(":")[0] for reason in reasons] == ["conv2", "add3", "upsample4", "add3"]
    assert all(reason.endswith("use --engine array") for reason in reasons)


def test_a_convolution_of_a_transposed_map_is_refused():
    net = Network()
    x = net.transpose(net.conv(net.input((6, 6, 2)), 2), (1, 0, 2))
    (reason,) = refusals(net.graph(net.conv(x, 2)))
    assert "conv3: it reads a reshaped map" in reason


def test_an_activation_table_needs_narrow_codes():
    net = Network(format=INT16)
    x = net.lookup(net.conv(net.input((4, 4, 1)), 2))
    (reason,) = refusals(net.graph(x))
    assert "only in int8" in reason


@pytest.mark.parametrize("first", [False, True])
def test_a_clip_takes_the_hardware_of_a_pool_of_one(first):
    def program(clip):
        net = Network()
        x = net.input((4, 4, 1))
        return compiled(net.graph(net.dense(clip(net, x if first else net.conv(x, 2)), 3)))

    clipped, pooled = program(Network.clip), program(lambda net, x: net.max_pool(x, 1, relu=True))
    assert clipped.tables == pooled.tables and clipped.signature == pooled.signature


def test_constants_that_vary_within_a_map_are_refused():
    net = Network()
    x = net.reshape(net.conv(net.input((2, 2, 1)), 2), (1, 1, 8))
    (reason,) = refusals(net.graph(net.add(x, net.constant((1, 1, 8)))))
    assert "vary within a map" in reason


def test_activations_and_constants_become_tables():
    net = Network()
    x = net.multiply(net.constant((1, 1, 1)), net.input((8, 9, 1)))
    x = net.max_pool(net.lookup(net.conv(x, 6), "tanh"), relu=True)
    x = net.conv(x, 5, relu=True)
    x = net.add(net.multiply(x, net.constant((1, 1, 5))), net.constant((1, 1, 5)))
    x = net.lookup(net.dense(net.max_pool(net.lookup(x), padding="same"), 3), "sigmoid")
    graph = net.graph(x)
    first = graph.layers[1].weights
    graph = with_layer(graph, 1, weights=first * np.array([1, 0, 1, 1, 0, 1])[:, None, None, None])
    program = compiled(graph, PIXELS=2, PARALLELISM="auto,1x1x2", DSP=50)
    assert [len(section.block.pools) for section in sections(program)] == [0, 1, 0, 1, 0]
    assert sections(program)[1].block.filters == 4
    lint(program.design)
    found = measure(graph, program, random_codes(graph, 4), "icarus")
    assert found == pytest.approx((program.latency, program.interval), rel=0.05)


def test_hardware_that_is_too_large_is_noted():
    graph, note = classifier(), "too many DSPs"
    for parameters, noted in (({}, False), ({"DSP": 999, "PARALLELISM": "auto,1x6x8"}, True)):
        config = ENGINE.configure(None, parameters)
        assert (note in ENGINE.estimate(graph, config).notes[-1]) == noted


def test_a_block_rams_depth_is_rounded_up_to_a_power_of_two():
    assert [memory(72, rows).bram36 for rows in (512, 1024, 1025, 1536, 2048)] == [1, 2, 4, 4, 4]


def test_a_deep_pipeline_has_the_plan_that_timing_every_trial_whole_gives():
    program = compiled(deep(32))
    assert (program.latency, program.interval) == (24_380, 4_608)


def test_the_work_of_planning_grows_in_step_with_the_depth(monkeypatch):
    timed, pass_through, counts = [], upgrades.pass_through, []

    def counted(*arguments, **options):
        timed.append(1)
        return pass_through(*arguments, **options)

    monkeypatch.setattr(upgrades, "pass_through", counted)
    for layers in (28, 84):
        timed.clear()
        compiled(deep(layers), DSP=7 * layers - 4)
        counts.append(len(timed))
    assert 0 < counts[1] < 5 * counts[0], f"{counts}: the square of the depth would be 9 times"


def test_weights_that_exceed_the_device_are_refused():
    net = Network()
    (reason,) = refusals(net.graph(net.dense(net.input((1, 1, 4096)), 256)))
    assert "1,024 KiB of weights" in reason


def test_more_dsps_buy_speed_and_the_budget_holds():
    graph = classifier()
    programs = {budget: compiled(graph, DSP=budget) for budget in (9, 26, 40, 220)}
    assert all(program.plan.pipeline.area.dsp <= dsp for dsp, program in programs.items())
    intervals = [program.interval for program in programs.values()]
    assert intervals == sorted(set(intervals), reverse=True)
    assert intervals[-1] == 12 * 12
    assert "at least 9 DSPs" in refusals(graph, DSP=8)[0]


@pytest.mark.parametrize("format", [INT8, Q23_8])
def test_a_budget_below_the_kernels_taps_takes_a_window_in_parts(format):
    net = Network(format=format)
    graph = net.graph(net.conv(net.conv(net.input((4, 5, 2)), 3, (2, 5), relu=True), 3))
    program = compiled(graph, DSP=11)
    assert all(section.parallelism.serial for section in sections(program))
    assert measure(graph, program, random_codes(graph, 4), "icarus")[1] == program.interval


def test_sums_are_as_narrow_as_the_declared_range_allows():
    graph = classifier(format=Q23_8)
    layer = graph.layers[0]
    unbiased = replace(layer, bias=0 * layer.bias)
    for declared, low, high in (("0:1", 0, 256), ("-64:64", -16384, 16384)):
        worst = np.zeros((12, 12, 12, 1), np.int32)
        worst[:, :3, :3] = np.where(np.r_[layer.weights, -layer.weights] > 0, high, low)
        sums = unbiased.accumulators(worst)[:, 0, 0]
        needed = int(max(sums.max(), ~sums.min())).bit_length() + 1
        assert sections(compiled(graph, INPUT_RANGE=declared))[0].widths.sum == needed


def test_the_range_follows_real_samples_unless_it_is_declared():
    graph = classifier(format=Q23_8)
    codes = [np.full((1, 12, 12, 1), -640, np.int32)]
    widened = Target.choose(graph, codes, "stream")
    assert (widened.config.values["INPUT_RANGE"], widened.codes) == ("-2.5:1.0", codes)
    assert "built for INPUT_RANGE=-2.5:1.0" in widened.notes[0]
    on_noise = Target.choose(graph, codes, "stream", real_inputs=())
    assert on_noise.config == ENGINE.configure(format=Q23_8)
    declared = Target.choose(graph, codes, "stream", params={"INPUT_RANGE": "-1:1"})
    (clamped,), (note, _) = declared.codes, declared.notes
    assert (clamped == -256).all()
    assert note.startswith("144 input values were clamped")


def pruned(graph, bias):
    layer, kept = graph.layers[0], np.array([1, 0, 1, 0, 0, 1])
    weights = layer.weights * kept[:, None, None, None]
    return with_layer(graph, 0, weights=weights, bias=np.where(kept, layer.bias, bias))


@pytest.mark.parametrize(
    ("padding", "bias", "wired"), [("valid", 9000, 0), ("same", 0, 0), ("same", 9000, 3)]
)
def test_a_zero_filter_has_no_hardware(padding, bias, wired):
    graph = pruned(classifier(padding=padding), bias)
    program = compiled(graph, DSP=40)
    first, second, _ = sections(program)
    assert (first.block.filters, len(second.block.constants)) == (3, wired)
    assert first.worker.multipliers <= 9 * 4
    estimate = ENGINE.estimate(graph, program.plan.config)
    assert 0 < estimate.macs[first.block.name] <= graph.layers[0].macs // 2
    for section in (first, second):  # no multiplier is over 100% busy
        assert estimate.macs[section.block.name] <= (
            ENGINE.macs_per_cycle(program.plan.config, program) * section.worker.period
        )
    measure(graph, program, random_codes(graph, 3), "icarus")


def test_other_weights_are_refitted_or_refused_with_the_cause():
    built = compiled(classifier(1), SPARE_BITS=2)
    refitted = built.refit(classifier(2))
    assert refitted.signature == built.signature
    assert refitted.checksum != built.checksum
    graph = classifier(1)
    weights = graph.layers[0].weights
    for hardware, other, cause in [
        (graph, with_layer(graph, 0, bias=graph.layers[0].bias + 2**22), "biased sums need"),
        (graph, with_layer(graph, 0, weights=np.minimum(weights, -128)), "-128"),
        (pruned(graph, 0), graph, r"filters \[1, 3, 4\] were zero"),
        (graph, classifier(1, padding="same"), "shapes"),
        (graph, classifier(1, format=INT16), "--format int8"),
    ]:
        with pytest.raises(UnsupportedError, match=cause):
            compiled(hardware).refit(other)


def test_built_hardware_takes_other_weights_over_the_bus(tmp_path):
    first, second = (pruned(classifier(seed, padding="same"), 9000) for seed in (1, 2))
    codes = random_codes(second, 3)
    built = deployed(compiled(first, SPARE_BITS=2, DSP=40, PICTURES=1), codes).program
    built_in(tmp_path, built, codes)
    program = compiled(second, BUILT=tmp_path, DSP=40)
    assert program.design.files() == built.design.files()
    assert program.checksum != built.checksum
    measure(second, program, codes, "icarus")
    assert "were zero" in refusals(classifier(2, padding="same"), BUILT=tmp_path)[0]
    with pytest.raises(InputError, match="BUILT hardware has DSP=40"):
        compiled(second, BUILT=tmp_path, DSP=220)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [('"sum": ', '"sum": 1', "damaged"), ("{", "[", "damaged"), (": 1,", ": 2,", "format 2")],
)
def test_a_changed_blueprint_is_refused(tmp_path, old, new, cause):
    graph = classifier()
    path = built_in(tmp_path, compiled(graph), random_codes(graph, 1))
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=cause):
        compiled(graph, BUILT=path)


@pytest.mark.parametrize("size", [2, 3, 6, 7, 49, 128])
def test_an_average_by_multiplication_rounds_as_the_division_does(size):
    net = Network()
    graph = net.graph(net.average_pool(net.input((1, size, 1)), (1, size)))
    block = sections(compiled(graph))[0].block
    sums = np.r_[-1000:1000, 2**29 - 1000 : 2**29, -(2**29) : 1000 - 2**29][:, None]
    rescale = Rescale(block.multiplier.ravel(), block.shift.ravel(), block.rounding)
    assert (requantize(sums, rescale) == np.sign(sums) * ((abs(sums) + size // 2) // size)).all()


@pytest.mark.parametrize(
    "parameters",
    [
        {"PARALLELISM": "2x2"},
        {"PARALLELISM": "auto,auto,2x1x1"},
        {"PARALLELISM": "auto,auto,auto,1x1x1"},
        {"INPUT_RANGE": "1:0"},
        {"PIXELS": 0},
        {"BUILT": "nowhere"},
        {"PIXELS": 2, "CAMERA": 1},
    ],
)
def test_a_bad_parameter_is_named(parameters):
    with pytest.raises(InputError, match=next(iter(parameters))):
        compiled(classifier(), **parameters)


def test_pictures_become_rom_images():
    graph = classifier()
    codes = random_codes(graph, 2)
    deployment = deployed(compiled(graph, PICTURES=3), codes)
    program, files = deployment.program, deployment.files
    words = [f"{code:02x}" for code in codes[0][[0, 1, 0]].view(np.uint8).flat]
    assert files["pictures.mem"].decode().split() == words
    assert program.design.files()["pictures.mem"].split() == words
    header = "memory_initialization_radix=16;\nmemory_initialization_vector=\n"
    assert files["pictures.coe"].decode() == header + ",\n".join(words) + ";\n"


def test_no_text_of_the_model_reaches_the_hdl():
    graph = with_layer(classifier(), 0, name='x"); $system("ls')
    assert not any("$system" in text for text in compiled(graph).design.files().values())
