// The node's own registers, as `mlp_registers.rdl` lays them out. Each order is a one-cycle pulse.
module gg_mlp_register_file #(
    parameter logic [23:0] GEOMETRY = '0
) (
    input logic clk,
    input logic rst,

    input  logic        write_enable,
    input  logic [ 6:0] write_address,
    input  logic [31:0] write_data,
    input  logic [ 3:0] write_strobes,
    input  logic        read_enable,
    input  logic [ 6:0] read_address,
    output logic [31:0] read_data,

    output logic                     start,
    output logic                     cancel,
    output logic                     acknowledge,
    output gg_mlp_registers_pkg::ring_t ring,
    output logic [             31:0] timeout_cycles,
    output logic [              9:0] final_mail_word,
    output logic [             31:0] program_address,
    output logic [             31:0] program_bytes,
    output logic [             31:0] result_address,
    output logic [             31:0] result_bytes,

    input logic         busy,
    input logic         done,
    input logic [  2:0] fault,
    input logic [ 31:0] cycles,
    input logic [255:0] links    // their registers, in order
);
  import gg_mlp_registers_pkg::*;

  localparam int END_ADDRESS = RESULT_BYTES_ADDRESS + 4;

  logic [8*END_ADDRESS-1:8*RING_ADDRESS] settings;  // bit 0 of address `a` is at 8 * a
  logic [31:0] low_byte;

  for (genvar address = RING_ADDRESS; address < END_ADDRESS; address += 4) begin : g_setting
    localparam logic [31:0] KEPT = address == RING_ADDRESS ? 2 ** $bits(ring_t) - 1
        : address == MAIL_WORDS_ADDRESS ? 2 ** MAIL_WORDS_VALUE_WIDTH - 1 : '1;
    logic [31:0] value;

    assign settings[8*address+:32] = value & KEPT;

    always_ff @(posedge clk) begin
      if (write_enable && write_address == 7'(address) && !busy) begin
        for (int at = 0; at < 4; at++) if (write_strobes[at]) value[8*at+:8] <= write_data[8*at+:8];
      end
      if (rst) begin
        value <= address == TIMEOUT_ADDRESS ? TIMEOUT_RESET
            : address == MAIL_WORDS_ADDRESS ? MAIL_WORDS_RESET : '0;
      end
    end
  end

  assign ring = settings[8*RING_ADDRESS+:$bits(ring)];
  assign timeout_cycles = settings[8*TIMEOUT_ADDRESS+:32];
  assign program_address = settings[8*PROGRAM_ADDRESS_ADDRESS+:32];
  assign program_bytes = settings[8*PROGRAM_BYTES_ADDRESS+:32];
  assign result_address = settings[8*RESULT_ADDRESS_ADDRESS+:32];
  assign result_bytes = settings[8*RESULT_BYTES_ADDRESS+:32];
  assign low_byte = write_enable && write_strobes[0] ? write_data : '0;

  always_ff @(posedge clk) begin
    final_mail_word <= settings[8*MAIL_WORDS_ADDRESS+:10] - 1'b1;
    start <= write_address == 7'(CONTROL_ADDRESS) && low_byte[CONTROL_START_LSB];
    cancel <= write_address == 7'(CONTROL_ADDRESS) && low_byte[CONTROL_CANCEL_LSB];
    acknowledge <= write_address == 7'(STATUS_ADDRESS) && low_byte[STATUS_DONE_LSB];

    if (read_enable) begin
      case (32'(read_address))
        IDENTITY_ADDRESS: read_data <= IDENTITY_RESET;
        GEOMETRY_ADDRESS: read_data <= 32'(GEOMETRY);
        STATUS_ADDRESS: read_data <= 32'({fault, done, busy});
        CYCLES_ADDRESS: read_data <= cycles;
        default: read_data <= '0;
      endcase
      for (int address = RING_ADDRESS; address < END_ADDRESS; address += 4) begin
        if (read_address == 7'(address)) read_data <= settings[8*address+:32];
      end
      for (int at = 0; at < 8; at++) begin
        if (read_address == 7'(LINK_STATUS_ADDRESS + 4 * at)) read_data <= links[32*at+:32];
      end
    end
  end
endmodule
