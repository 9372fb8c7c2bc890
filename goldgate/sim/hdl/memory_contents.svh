// SPDX-License-Identifier: Apache-2.0
// A memory model's contents, and the back door through which Python loads and reads them.
//
// The module that includes this has the inputs `command`, `command_word` and `command_words`. It
// calls `back_door` on a clock edge at which `command` is not 0. Data goes through "memory.bin".

localparam logic [2:0] CLAIM = 1, STORE = 2, LOAD = 3, LOAD_CYCLES = 4;

// Dynamic, so that a simulator starts at once and holds only what the driver asked for.
bit [63:0] words[];
bit [63:0] written_at[];
logic [31:0] size_words = 0;

/* verilator lint_off BLKSEQ */
task automatic back_door;
  int file;
  logic [63:0] word;
  int past;
  past = command_word + command_words;
  if (command == CLAIM) begin
    if (size_words == 0) begin
      words = new[past];
      written_at = new[past];
    end else if (past > size_words) begin
      words = new[past] (words);
      written_at = new[past] (written_at);
    end
    if (past > size_words) size_words <= past;
    // Neither zeros nor an earlier run's results, on which a design could come to rely.
    for (int i = command_word; i < past; i++) begin
      words[i] = ~64'(i) * 64'h9e3779b97f4a7c15;
      written_at[i] = 0;
    end
  end else begin
    if (command == STORE) file = $fopen("memory.bin", "rb");
    else file = $fopen("memory.bin", "w");
    for (int i = command_word; i < past; i++) begin
      if (command == LOAD) $fwrite(file, "%h", words[i]);
      else if (command == LOAD_CYCLES) $fwrite(file, "%h", written_at[i]);
      else if ($fread(word, file) == 8) words[i] = word;
    end
    $fclose(file);
  end
endtask
/* verilator lint_on BLKSEQ */
