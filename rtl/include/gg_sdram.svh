// SPDX-License-Identifier: Apache-2.0
// An SDRAM chip's size and timing, written once for parameter lists and for the overrides that
// pass them down to `gg_sdram_controller`. No macro ends with a comma.

`ifndef GG_SDRAM_SVH
`define GG_SDRAM_SVH

`define GG_SDRAM_PARAMETERS \
    parameter int DATA_W = 16,  /* the chip's data pins: 16 or 32 */ \
    parameter int ROW_W = 13,  /* bits in a row address */ \
    parameter int COLUMN_W = 9,  /* bits in a column address */ \
    parameter bit BYTE_MASKS = 1'b1,  /* 0 if the board ties DQM low */ \
    parameter int CAS_LATENCY = 3,  /* 2 or 3 */ \
    parameter int RCD_CYCLES = 2,  /* from ACTIVE to READ or WRITE */ \
    parameter int RP_CYCLES = 2,  /* from PRECHARGE to the next command */ \
    parameter int RAS_CYCLES = 5,  /* from ACTIVE to PRECHARGE; with RP_CYCLES it covers tRC */ \
    parameter int RFC_CYCLES = 7,  /* from AUTO REFRESH or LOAD MODE to the next command */ \
    parameter int WR_CYCLES = 2,  /* from the last written word to PRECHARGE */ \
    parameter int POWER_UP_TICKS = 27  /* refresh ticks before the first command */

`define GG_SDRAM_OVERRIDES \
    .DATA_W(DATA_W), .ROW_W(ROW_W), .COLUMN_W(COLUMN_W), .BYTE_MASKS(BYTE_MASKS), \
    .CAS_LATENCY(CAS_LATENCY), .RCD_CYCLES(RCD_CYCLES), .RP_CYCLES(RP_CYCLES), \
    .RAS_CYCLES(RAS_CYCLES), .RFC_CYCLES(RFC_CYCLES), .WR_CYCLES(WR_CYCLES), \
    .POWER_UP_TICKS(POWER_UP_TICKS)

`endif
