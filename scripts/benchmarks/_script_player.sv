// Works the throughput harness from "script.txt" with no Python, as the baseline of its speed.
// Each line is an operation and two numbers, all in hexadecimal.
module _script_player #(
    parameter bit HAS_MEMORY = 1,
    parameter int IN_BYTES   = 0,
    parameter int OUT_BYTES  = 0
);
  localparam int CLAIM = 1, STORE = 2, WRITE = 5, READ = 6, WAIT = 7, STREAM = 8;

  logic clk = 0, rst = 1, await_stream = 0, stream_start = 0, wake;
  logic s_axil_awvalid = 0, s_axil_wvalid = 0, s_axil_arvalid = 0;
  logic s_axil_awready, s_axil_wready, s_axil_arready;
  logic [2:0] memory_command = 0;
  logic [31:0] a, b;
  int script, operation;

  harness #(HAS_MEMORY, IN_BYTES, OUT_BYTES) harness (
      .clk, .rst, .await_stream, .wake, .memory_command, .stream_start,
      .s_axil_awvalid, .s_axil_awready, .s_axil_wvalid, .s_axil_wready,
      .s_axil_arvalid, .s_axil_arready, .s_axil_bready(1'b1), .s_axil_rready(1'b1),
      .s_axil_awaddr(a), .s_axil_araddr(a), .s_axil_wdata(b), .s_axil_wstrb(4'hf),
      .memory_word(a), .memory_words(b), .stream_frames(a), .stream_frame_beats(b)
  );

  always #5 clk = !clk;

  always @(posedge clk) begin
    if (s_axil_awready) s_axil_awvalid <= 0;
    if (s_axil_wready) s_axil_wvalid <= 0;
    if (s_axil_arready) s_axil_arvalid <= 0;
  end

  initial begin
    script = $fopen("script.txt", "r");
    repeat (16) @(negedge clk);
    rst = 0;
    while ($fscanf(script, "%h %h %h", operation, a, b) == 3) begin
      {s_axil_awvalid, s_axil_wvalid} = {2{operation == WRITE}};
      s_axil_arvalid = operation == READ;
      memory_command = operation inside {CLAIM, STORE} ? 3'(operation) : '0;
      {stream_start, await_stream} = {2{operation == STREAM}};
      @(negedge clk) {memory_command, stream_start} = '0;
      while (s_axil_awvalid || s_axil_wvalid || s_axil_arvalid) @(negedge clk);
      if (operation inside {WAIT, STREAM}) wait (wake);
      repeat (2) @(negedge clk);
    end
    $display("cycles %0d", harness.cycle);
    $finish;
  end
endmodule
