// A shift register: `m_data` follows `s_data` by CYCLES cycles with `enable` high. 0 is a wire.
module stream_delay #(
    parameter int WIDTH  = 8,
    parameter int CYCLES = 1
) (
    input  logic             clk,
    input  logic             enable,
    input  logic [WIDTH-1:0] s_data,
    output logic [WIDTH-1:0] m_data
);
  if (CYCLES == 0) begin : g_wire
    logic unused;

    assign unused = clk || enable;
    assign m_data = s_data;
  end else begin : g_registers
    for (genvar index = 0; index < CYCLES; index++) begin : g_stage
      logic [WIDTH-1:0] data;

      if (index == 0) begin : g_first
        always_ff @(posedge clk) if (enable) data <= s_data;
      end else begin : g_later
        always_ff @(posedge clk) if (enable) data <= g_stage[index-1].data;
      end
    end

    assign m_data = g_stage[CYCLES-1].data;
  end
endmodule
