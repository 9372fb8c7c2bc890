"""Ports, clocks and resets are found under the names that people and tools give them."""

import pytest

from goldgate.sim.ports import axi_channels, find_channels, find_interfaces
from goldgate.tools.clock_names import domain_of, find_clocks, find_resets, is_any_clock


def channels(inputs, outputs):
    """Each channel as its label, then its valid, its ready and its payload."""
    directions = dict.fromkeys(inputs.split(), "input") | dict.fromkeys(outputs.split(), "output")
    return {each.label: " ".join(each.signals) for each in find_channels(directions, directions)}


@pytest.mark.parametrize(
    ("label", "valid", "ready", "data"),
    [
        ("s_axis_t", "s_axis_tvalid", "s_axis_tready", "s_axis_tdata"),
        ("S00_AXIS_t", "S00_AXIS_TVALID", "S00_AXIS_TREADY", "S00_AXIS_TDATA"),
        ("in_r_t", "in_r_TVALID", "in_r_TREADY", "in_r_TDATA"),
        ("input_V_data_0_V_t", *(f"input_V_data_0_V_T{end}" for end in ("VALID", "READY", "DATA"))),
        ("s_axis_0_t", "s_axis_tvalid_0", "s_axis_tready_0", "s_axis_tdata_0"),
        ("s_axis_t", "s_axis_tvalid_i", "s_axis_tready_o", "s_axis_tdata_i"),
        ("rx_t", "i_rx_tvalid", "o_rx_tready", "i_rx_tdata"),
        ("sAxis_t", "sAxisTvalid", "sAxisTready", "sAxisTdata"),
        ("in", "in_valid", "in_ready", "in_pixel"),
        ("in", "inValid", "inReady", "inData"),
        ("REQ", "REQ_VLD", "REQ_RDY", "REQ_DAT"),
        ("io_in", "io_in_valid", "io_in_ready", "io_in_bits_a"),
        ("x_ap", "x_ap_vld", "x_ap_ack", "x"),
        ("din", "din_valid", "din_ready", "din"),
        ("i", "valid_i", "ready_o", "data_i"),
        ("i", "i_valid", "o_ready", "i_data"),
        ("valid", "valid", "ready", "data"),
        ("b", "b_valid", "b_ready", "b_data"),
        ("req", "req_val", "req_rdy", "req_msg"),
        ("in_1", "in_valid1", "in_ready1", "in_data1"),
        ("s_axis_1_t", "s_axis_tvalid1", "s_axis_tready1", "s_axis_tdata1"),
        ("i", "i_valid", "o_ready", "i_din"),
        ("io_mem_ar", "io_mem_ar_valid", "io_mem_ar_ready", "io_mem_ar_bits_addr"),
        ("io_axi_aw", "io_axi_aw_valid", "io_axi_aw_ready", "io_axi_aw_payload_len"),
    ],
)
def test_one_channel(label, valid, ready, data):
    assert channels(f"clk rst {valid} {data}", ready) == {label: f"{valid} {ready} {data}"}


def test_directions_say_which_ready_goes_with_which_valid():
    assert channels("valid_in data_in ready_in", "valid_out data_out ready_out") == {
        "in": "valid_in ready_out data_in",
        "out": "valid_out ready_in data_out",
    }
    assert channels("valid_in data_in ready_out", "valid_out data_out ready_in") == {
        "in": "valid_in ready_in data_in",
        "out": "valid_out ready_out data_out",
    }
    assert channels("in_valid out_ready", "out_valid") == {"out": "out_valid out_ready"}


def test_status_and_the_signals_of_a_neighbour_are_no_payload():
    found = channels("m_ready m_key m_tag_ready", "m_valid m_sum m_count m_tag_valid m_tag_data")
    assert found == {"m": "m_valid m_ready m_sum", "m_tag": "m_tag_valid m_tag_ready m_tag_data"}


def test_a_value_is_no_valid():
    assert channels("in_valid in_val set_val", "in_ready set_ack") == {
        "in": "in_valid in_ready in_val"
    }


def test_each_kind_of_port_is_told_apart():
    names = [
        f"{port}{channel}{end}"
        for port, each in {
            "maxi_": "ar r",
            "s_axi_control_": "AW W B",
            "out_": "t",
            "x": "_",
        }.items()
        for channel in each.split()
        for end in (("VALID", "READY") if channel.isupper() else ("valid", "ready"))
    ]
    assert {port.name: port.kind for port in find_interfaces([*names, "maxi_arlen"])} == {
        "maxi": "AXI4",
        "out": "AXI-Stream",
        "s_axi_control": "AXI-Lite",
        "x": "valid/ready",
    }
    assert channels("s_tvalid s_tdata", "") == {"s_t": "s_tvalid s_tdata"}


def test_among_internal_signals_only_whole_axi_channels_count():
    names = "m_axis_tvalid m_axis_tready m_axis_tvalid_reg m_axis_tready_reg q_valid q_ready"
    assert [channel.valid for channel in axi_channels(names.split())] == ["m_axis_tvalid"]


def test_clocks():
    clocks = "clk CLK aclk ap_clk clock clk_i i_clk sysClk S_AXI_ACLK clka wclk clk2x CLK100MHZ"
    clocks += " pixelclk"
    others = "clk_en aclken clken clk_sel spi_sclk block lock clk_n clk_rst_n data"
    assert set(find_clocks(f"{clocks} {others}".split())) == set(clocks.split())
    assert find_clocks(["camera_pclk", "clk"]) == ["clk", "camera_pclk"]


def test_synthesis_also_counts_the_clocks_that_a_bench_leaves_alone():
    clocks = ["clk", "clk_a", "camera_pclk", "spi_clk", "sclk", "oscillator"]
    assert list(filter(is_any_clock, [*clocks, "clk_en", "clock_tick", "spi_en"])) == clocks
    assert find_clocks(clocks[3:]) == []


def test_resets_and_their_polarity():
    low = "aresetn ARESETn ap_rst_n rst_ni i_rst_n rstN nRESET n_rst RESET_B rst_l presetn rst_n_i"
    low += " rst_n0 reset_low rst_neg rst_bar rstz resetl xrst rst_an cpurst_b asyncrst_n not_reset"
    high = "rst RST reset areset ap_rst rst_i srst wrst sys_rst rst_in m_axis_rst ap_rst_n_inv"
    for name in f"{low} {high}".split():
        assert find_resets([name]) == {name: name in low.split()}
    assert not find_resets(["first", "s_axi_arburst", "preset", "rst_busy", "reset_value"])
    assert find_resets(["rsta", "rstb"]) == {"rsta": False, "rstb": False}
    assert find_resets(["rstb"]) == {"rstb": True}


@pytest.mark.parametrize(
    ("port", "clocks", "resets", "expected"),
    [
        ("m_axis", "s_axis_aclk m_axis_aclk", "s_axis_aresetn m_axis_aresetn", (1, 1)),
        ("s_axis", "s_aclk m_aclk", "s_aresetn", (0, 0)),
        ("m_axis", "s_aclk m_aclk", "s_aresetn", (1, 0)),
        ("out", "wr_clk rd_clk", "wr_rst rd_rst", (1, 1)),
        ("m_axis", "aclk s_axi_lite_aclk", "aresetn s_axi_lite_aresetn", (0, 0)),
        ("s_axi_lite", "aclk s_axi_lite_aclk", "aresetn s_axi_lite_aresetn", (1, 1)),
        ("m_axis_mm2s", "m_axi_s2mm_aclk m_axi_mm2s_aclk", "axi_resetn", (1, 0)),
        ("S00_AXI", "s00_axi_aclk s01_axi_aclk", "s00_axi_aresetn s01_axi_aresetn", (0, 0)),
        ("s_axil", "clk", "soft_rst rst", (0, 1)),
    ],
)
def test_a_port_gets_the_clock_and_reset_that_are_named_after_it(port, clocks, resets, expected):
    clocks, resets = clocks.split(), resets.split()
    assert domain_of(port, clocks, resets) == (clocks[expected[0]], [resets[expected[1]]])


def test_no_clock_is_guessed():
    assert domain_of("m_axis", ["fast_clk", "slow_clk"], [])[0] is None
