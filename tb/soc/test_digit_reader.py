"""The digit reader's registers, interrupt, ROM, camera port and weight loading."""

import cocotb
import numpy as np
import pytest
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles

from goldgate import golden
from goldgate.engines.bus import HardwareError
from goldgate.engines.registers import reader_registers as registers
from goldgate.engines.registers.reader_registers import ReaderSource
from goldgate.engines.stream.engine import ENGINE
from goldgate.sim.protocol_bus import ProtocolBus
from goldgate.sim.scoreboard import assert_matches
from goldgate.targets.devices import DEFAULT_DEVICE, ECP5_45F
from goldgate.tools.simulators import lint
from tb.bench import count, rng, settings, start, within
from tb.networks import Network, random_codes
from tb.soc.camera import Camera
from tb.stream.chains import Q23_8, with_layer
from tb.stream.programs import compiled, reset

HEIGHT, WIDTH, CLASSES, SCALE = 5, 6, 36, 2
SENSOR = (13, 17)
ONE = 1 << Q23_8.fraction_bits
CYCLES = 5000
STATUS = registers.STATUS.address


def network(seed, classes=CLASSES):
    net = Network(seed, Q23_8)
    x = net.conv(net.input((HEIGHT, WIDTH, 1)), 3, kernel=2, padding=(1, 0, 1, 0), relu=True)
    return net.graph(net.dense(net.max_pool(x, 2), classes))


GRAPH = network(1)
PICTURES = np.random.default_rng(1).integers(ONE + 1, size=(3, HEIGHT, WIDTH, 1), dtype=np.int32)
OPTIONS = {"INPUT_RANGE": "auto", "SPARE_BITS": 2, "DSP": 40, "PICTURES": len(PICTURES)}
OPTIONS |= {"CAMERA": 1, "CAMERA_HEIGHT": SENSOR[0], "CAMERA_WIDTH": SENSOR[1]}
PROGRAMS = {
    device.name: compiled(GRAPH, device, CAMERA_LUMA_BYTE=1, **OPTIONS).with_pictures(PICTURES)
    for device in (DEFAULT_DEVICE, ECP5_45F)
}


def built():
    return PROGRAMS[settings()["device"]]


def scores_of(codes, graph=GRAPH):
    return golden.run(graph, [codes])[graph.outputs[0].tensor.name].reshape(len(codes), -1)


def scaled_down(frames):
    """The middle of each frame, as the mean of each square, as codes from 0 to 1."""
    top, left = (SENSOR[0] - SCALE * HEIGHT) // 2, (SENSOR[1] - SCALE * WIDTH) // 2
    crop = frames[:, top : top + SCALE * HEIGHT, left : left + SCALE * WIDTH]
    means = np.floor(crop.reshape(-1, HEIGHT, SCALE, WIDTH, SCALE).mean(axis=(2, 4)) + 0.5)
    return golden.encode(GRAPH.inputs[0], means[..., None] / 255)


async def attach(dut, pixel_ns=41.0):
    """With a `pixel_ns` of None the camera's clock never runs."""
    bus, camera = ProtocolBus(dut), Camera(dut, luma_byte=1)
    if pixel_ns:
        Clock(dut.camera_pclk, pixel_ns, "ns").start()
    await start(dut)
    return bus, camera, await bus.drive(lambda: ENGINE.driver(bus, built()))


async def run_the_pictures(bus, driver, graph=GRAPH):
    assert_matches(graph, [PICTURES], (await bus.drive(lambda: driver.run([PICTURES]))).outputs)


def assert_read(read, codes, graph=GRAPH):
    (scores,) = scores_of(codes[None], graph)
    assert (read.scores.tolist(), read.winner) == (scores.tolist(), scores.argmax())


@within(5000)
async def plays_the_rom_with_the_camera_clock_stopped(dut):
    bus, _, driver = await attach(dut, pixel_ns=None)
    before = await bus.drive(driver.read_out)
    assert (before.frame, before.winner, before.scores.any()) == (0, 0, False)
    await bus.drive(lambda: driver.select(ReaderSource.ROM))
    for plays in (1, 2):
        await ClockCycles(dut.clk, 600)
        read = await bus.drive(driver.read_out)
        assert read.frame == plays * len(PICTURES)
        assert_read(read, PICTURES[-1])
        await bus.drive(driver.play)
    assert dut.irq.value == 0
    assert bus.models["m_axis_t"].empty()
    await run_the_pictures(bus, driver)


@within(5000)
@cocotb.parametrize(pixel_ns=[41.0, 7.0])
async def reads_the_camera(dut, pixel_ns):
    bus, camera, driver = await attach(dut, pixel_ns)
    frames = rng().integers(256, size=(2, *SENSOR))
    frames[0, :6] = 255
    for number, (frame, codes) in enumerate(zip(frames, scaled_down(frames), strict=True), 1):
        camera.append(frame)
        read = await bus.drive(lambda: driver.wait(CYCLES))
        assert read.frame == number
        assert_read(read, codes)
        assert dut.irq.value == 0


@within(5000)
async def flags_a_camera_frame_that_is_cut_off(dut):
    bus, camera, driver = await attach(dut)
    frames = rng().integers(256, size=(2, *SENSOR))
    camera.append(frames[0, :7])
    camera.append(frames[1])
    with pytest.raises(HardwareError, match="too short"):
        await bus.drive(lambda: driver.wait(CYCLES))
    read = await bus.drive(lambda: driver.wait(CYCLES))
    assert read.frame == 1
    assert_read(read, scaled_down(frames)[1])


@within(5000)
async def joins_the_camera_only_at_the_start_of_a_frame(dut):
    bus, camera, driver = await attach(dut)
    frames = rng().integers(256, size=(2, *SENSOR))
    await bus.drive(lambda: driver.select(ReaderSource.STREAM))
    camera.append(frames[0])
    camera.append(frames[1])
    await ClockCycles(dut.camera_pclk, camera.cycles(frames[0]) * 2 // 3)
    await bus.drive(lambda: driver.select(ReaderSource.CAMERA))
    assert_read(await bus.drive(lambda: driver.wait(CYCLES)), scaled_down(frames)[1])


@within(20_000)
async def never_mixes_two_frames_in_a_read_out(dut):
    bus, _, driver = await attach(dut, pixel_ns=None)
    codes = rng().integers(ONE + 1, size=(count(150, icarus=30), HEIGHT, WIDTH, 1), dtype=np.int32)
    await bus.drive(lambda: driver.select(ReaderSource.STREAM))
    for frame in codes:
        bus.models["s_axis_t"].send_nowait(frame.tobytes())
    seen = [0]
    while seen[-1] < len(codes):
        read = await bus.drive(driver.read_out)
        if read.frame:
            assert_read(read, codes[read.frame - 1])
        seen.append(read.frame)
    assert max(np.diff(seen)) > 1, "no read-out was overtaken, so this showed nothing"
    assert await bus.registers.read(registers.NEWEST_CLASS.address) == read.winner


@within(5000)
async def clamps_the_input_to_its_declared_range(dut):
    bus, _, driver = await attach(dut, pixel_ns=None)
    codes = random_codes(GRAPH, 2)[0]
    codes[0, 0, :2, 0] = Q23_8.lowest, Q23_8.highest
    batch = await bus.drive(lambda: driver.run([codes]))
    assert_matches(GRAPH, [codes.clip(0, ONE)], batch.outputs)


@within(5000)
async def picks_the_first_of_equal_negative_scores(dut):
    bus, _, driver = await attach(dut, pixel_ns=None)
    bias = -ONE * rng().integers(4, 200, CLASSES)
    bias[[17, 20, 35]] = -3 * ONE
    graph = with_layer(GRAPH, -1, weights=0 * GRAPH.layers[-1].weights, bias=bias)
    await bus.drive(lambda: driver.load(built().refit(graph)))
    await bus.drive(lambda: driver.run([PICTURES[:1]]))
    read = await bus.drive(driver.read_out)
    assert (read.winner, read.scores.max()) == (17, -3)


@within(5000)
async def loads_other_weights_and_keeps_them_through_a_reset(dut):
    bus, _, driver = await attach(dut, pixel_ns=None)
    graph = network(2)
    program = built().refit(graph)
    await bus.drive(lambda: driver.load(program))
    await reset(bus)
    assert await bus.registers.read(registers.WEIGHTS.address) == program.checksum
    await run_the_pictures(bus, driver, graph)
    with pytest.raises(HardwareError, match="need other stages"):
        await bus.drive(lambda: driver.load(compiled(network(2, classes=10), **OPTIONS)))


@within(20_000)
@cocotb.parametrize(source=[ReaderSource.STREAM, ReaderSource.ROM, ReaderSource.CAMERA])
async def runs_again_after_a_reset_in_a_frame(dut, source):
    bus, camera, driver = await attach(dut, 7.0 if source == ReaderSource.CAMERA else None)
    random = rng()
    for _ in range(count(3, icarus=1)):
        frames = random.integers(256, size=(2, *SENSOR))
        await bus.drive(lambda: driver.select(source))
        if source == ReaderSource.STREAM:
            for picture in PICTURES:
                bus.models["s_axis_t"].send_nowait(picture.tobytes())
        elif source == ReaderSource.CAMERA:
            camera.append(frames[0])
            camera.append(frames[1])
        while not registers.STATUS.unpack(await bus.registers.read(STATUS))["busy"]:
            pass
        bus.registers.master.init_read(registers.SCORE.address, 4 * CLASSES)
        await ClockCycles(dut.clk, int(random.integers(3, 80)))
        await reset(bus)
        assert await bus.registers.read(STATUS) == 0
        if source == ReaderSource.CAMERA:
            read = await bus.drive(lambda: driver.wait(CYCLES))
            assert read.frame == 1
            assert_read(read, scaled_down(frames)[1])
        else:
            await bus.drive(lambda: driver.select(ReaderSource.ROM))
            await ClockCycles(dut.clk, 300)
            assert await bus.registers.read(registers.FRAMES.address) == len(PICTURES)
            assert_read(await bus.drive(driver.read_out), PICTURES[-1])
        await run_the_pictures(bus, driver)
        await reset(bus)


@within(5000)
async def restores_its_weights_after_a_reset_in_a_load(dut):
    bus, _, driver = await attach(dut, pixel_ns=None)
    other, writes, write = built().refit(network(2)), iter(range(60)), bus.write

    def write_until_cut_off(address, value):
        if next(writes, None) is None:
            raise HardwareError("cut off")
        write(address, value)

    bus.write = write_until_cut_off
    with pytest.raises(HardwareError, match="cut off"):
        await bus.drive(lambda: ENGINE.driver(bus, other))
    bus.write = write
    await reset(bus)
    assert await bus.registers.read(registers.WEIGHTS.address) == 0
    await run_the_pictures(bus, driver)


@pytest.mark.parametrize("device", PROGRAMS)
def test_digit_reader(bench, device):
    lint(PROGRAMS[device].design)
    bench(PROGRAMS[device].design, settings={"device": device})
