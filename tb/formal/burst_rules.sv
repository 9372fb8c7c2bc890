// AXI's rules for a master's address channel, and the DMA's own limits.
module burst_rules #(
    parameter int MAX_BURST = 16,
    parameter int MAX_OUTSTANDING = 8
) (
    input logic clk, rst, started, valid, ready,
    input logic answered,  // a burst's last response is taken
    input logic idle,
    input logic [31:0] address,
    input logic [7:0] length,
    input logic [2:0] size,
    input logic [1:0] kind,
    output logic [$clog2(MAX_OUTSTANDING+1)-1:0] outstanding
);
  wire [9:0] last_word = 10'(address[11:3]) + 10'(length);

  always @(posedge clk) outstanding <= rst ? '0 : outstanding + (valid && ready) - answered;

  held_offer #(40) offer (.clk, .rst, .valid, .ready, .payload({address, length}));

  always_comb begin
    if (started) begin
      if (valid) begin
        whole_words : assert (address[2:0] == 0 && size == 3 && kind == 2'b01);
        not_too_long : assert (length < MAX_BURST);
        inside_its_page : assert (last_word < 512);
        not_too_many : assert (outstanding < MAX_OUTSTANDING);
      end
      idle_with_none_open : assert (!idle || (outstanding == 0 && !valid));

      longest : cover (valid && ready && length == MAX_BURST - 1);
      ends_with_its_page : cover (valid && ready && last_word == 511 && length == 1);
      most_open : cover (outstanding == MAX_OUTSTANDING);
      last_answer : cover (answered && outstanding == 1);
    end
  end
endmodule
