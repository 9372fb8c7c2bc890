"""The cocotb harness, the memory model, the protocol checkers and the scoreboard."""
