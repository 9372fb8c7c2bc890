// First-word-fall-through FIFO between two unrelated clocks. It holds DEPTH + 1 words.
//
// A word appears at the third or fourth edge of `m_clk` after it enters. From a DEPTH of 8 it
// moves a word in every cycle of the slower clock. `m_data` and `m_valid` are registers, and
// `s_ready` does not depend on `s_valid`. `s_ready` is low during `s_rst`.
//
// Reset both sides together: each must stay in reset until the other has been reset for three of
// its own cycles. `gg_reset_bridge` makes such a pair from one reset, even if a clock is stopped.
module gg_async_fifo #(
    parameter int WIDTH = 8,
    parameter int DEPTH = 16
) (
    input  logic             s_clk,
    input  logic             s_rst,
    input  logic [WIDTH-1:0] s_data,
    input  logic             s_valid,
    output logic             s_ready,

    input  logic             m_clk,
    input  logic             m_rst,
    output logic [WIDTH-1:0] m_data,
    output logic             m_valid,
    input  logic             m_ready
);
  localparam int ADDRESS_W = $clog2(DEPTH);

  if (DEPTH < 2 || DEPTH != 2 ** ADDRESS_W) begin : g_illegal
    $error("gg_async_fifo: DEPTH must be a power of two, at least 2");
  end

  // A word is read only after the count that covers it has crossed, so it is stable by then.
  logic [WIDTH-1:0] words[DEPTH];
  logic [ADDRESS_W:0] s_written, s_fetched, m_written, m_fetched;
  logic push, fetch;

  assign s_ready = !s_rst && (s_written ^ s_fetched) != (ADDRESS_W + 1)'(DEPTH);
  assign push = s_valid && s_ready;
  assign fetch = m_written != m_fetched && (!m_valid || m_ready);

  always_ff @(posedge s_clk) begin
    if (push) words[s_written[ADDRESS_W-1:0]] <= s_data;
  end

  always_ff @(posedge m_clk) begin
    if (fetch) m_data <= words[m_fetched[ADDRESS_W-1:0]];
    m_valid <= fetch || (m_valid && !m_ready);
    if (m_rst) m_valid <= 1'b0;
  end

  gg_crossing_counter #(
      .WIDTH(ADDRESS_W + 1)
  ) writes (
      .s_clk,
      .s_rst,
      .s_increment(push),
      .s_count(s_written),
      .m_clk,
      .m_count(m_written)
  );

  gg_crossing_counter #(
      .WIDTH(ADDRESS_W + 1)
  ) fetches (
      .s_clk(m_clk),
      .s_rst(m_rst),
      .s_increment(fetch),
      .s_count(m_fetched),
      .m_clk(s_clk),
      .m_count(s_fetched)
  );
endmodule
