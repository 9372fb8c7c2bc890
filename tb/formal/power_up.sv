// Assumes a reset in the first cycle. Later ones come at will. `started` is high after that cycle.
module power_up (
    input  logic clk,
    input  logic rst,
    output logic started = 1'b0
);
  always @(posedge clk) started <= 1'b1;
  always_comb assume (started || rst);
endmodule
