// WIDTH cells of type FDRE that share their clock, enable and reset.
module flip_flop_bank #(
    parameter int               WIDTH = 1,
    parameter logic [WIDTH-1:0] INIT  = '0
) (
    input  logic             C,
    input  logic             CE,
    input  logic             R,
    input  logic [WIDTH-1:0] D,
    output logic [WIDTH-1:0] Q
);
  initial Q = INIT;

  always @(posedge C) begin
    if (R) Q <= '0;
    else if (CE) Q <= D;
  end
endmodule
