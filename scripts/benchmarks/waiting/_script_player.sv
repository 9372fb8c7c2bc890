// Works a throughput harness from "script.txt" with no Python, as the baseline of its speed.
// Each line is an operation and two numbers, all in hexadecimal. "played.svh" begins the instance.
module _script_player;
  localparam int CLAIM = 1, STORE = 2, WRITE = 5, READ = 6, WAIT = 7, STREAM = 8;

  bit clk, reset_asked, await_stream, stream_start;
  bit register_asked, register_writes, register_answered;
  bit [2:0] wake, memory_command;
  bit [31:0] a, b;
  int script, operation;

  `include "played.svh"
      .clk, .reset_asked, .await_stream, .run_until('1), .wake, .memory_command, .stream_start,
      .register_asked, .register_writes, .register_answered,
      .register_address(a), .register_written(b), .memory_word(a), .memory_words(b)
  );

  initial begin
    script = $fopen("script.txt", "r");
    reset_asked = 1;
    #160 reset_asked = 0;
    #30;
    while ($fscanf(script, "%h %h %h", operation, a, b) == 3) begin
      register_writes = operation == WRITE;
      register_asked ^= operation inside {READ, WRITE};
      memory_command = operation inside {CLAIM, STORE} ? 3'(operation) : '0;
      {stream_start, await_stream} = {2{operation == STREAM}};
      #10 {memory_command, stream_start} = '0;
      while (register_asked != register_answered) #10;
      if (operation inside {WAIT, STREAM}) begin
        #10 wait (wake != 0);
      end
    end
    $display("cycles %0d", played.cycle);
    $finish;
  end
endmodule
