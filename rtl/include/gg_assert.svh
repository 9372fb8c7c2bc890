// SPDX-License-Identifier: Apache-2.0
// Assertions for simulation and for formal proofs. Each is a module item, with no semicolon.
//
//   `GG_ASSERT(name, condition)                     holds at every clock edge
//   `GG_ASSERT_NEXT(name, cause, effect)            `effect` holds one cycle after `cause`
//   `GG_ASSERT_STABLE(name, valid, ready, payload)  `valid` and `payload` hold until `ready`
//   `GG_ASSUME(name, condition)                     a precondition: the module's user must keep it
//   `GG_ASSUME_STABLE(name, valid, ready, payload)
//
// Two more arguments name a clock and a reset other than `clk` and `rst`. Nothing is checked
// during a reset or before the first one. An unknown (X) condition passes.
//
//   `GG_ASSUME_NO_RESET(name, condition)            for a module with no reset, from its 32nd cycle
//
// Its two more arguments are a clock, and a signal that is high when the condition must hold.
//
// A simulation checks preconditions like any other assertion. A proof (FORMAL) assumes those of
// the module that it is about. SYNTHESIS or GG_NO_ASSERTIONS leaves nothing of any of them. Put
// state that only assertions need under `ifdef GG_ASSERTIONS.

`ifndef GG_ASSERT_SVH
`define GG_ASSERT_SVH

`ifdef FORMAL
`define GG_ASSERTIONS
`elsif SYNTHESIS
`elsif ALTERA_RESERVED_QIS  // Quartus defines this in place of SYNTHESIS
`elsif GG_NO_ASSERTIONS
`else
`define GG_ASSERTIONS
`endif

// The body of an assertion's block. Verilator keeps names that start with _ out of waves and
// coverage. A failure is reported once, until the next reset. `when` is a test of its own, because a
// simulator may evaluate both sides of an `||`.
`ifdef FORMAL
`define GG_CHECK_WHEN(kind, when, condition, clock, reset) \
    always_comb if (!(reset)) kind : assert (!(when) || (condition));
`else
`define GG_CHECK_WHEN(kind, when, condition, clock, reset) \
    bit _armed; \
    always @(posedge clock) begin \
      if (reset) _armed <= 1'b1; \
      else if (when) begin \
        if ((|(condition)) === 1'b0) begin \
          if (_armed) $error("%m is false, at %s:%0d", `__FILE__, `__LINE__); \
          _armed <= 1'b0; \
        end \
      end \
    end
`endif

`define GG_CHECK(kind, condition, clock, reset) `GG_CHECK_WHEN(kind, 1'b1, condition, clock, reset)

`ifdef GG_ASSERTIONS
`define GG_NAMED(name, items) if (1) begin : name items end
`else
`define GG_NAMED(name, items)
`endif

`define GG_CHECK_STABLE(kind, valid, ready, payload, clock, reset) \
    bit _stalled; \
    logic [$bits(payload)-1:0] _payload; \
    `GG_CHECK_WHEN(kind, _stalled, (valid) && (payload) == _payload, clock, reset) \
    always @(posedge clock) begin \
      _stalled <= (valid) && !(ready) && !(reset); \
      if ((valid) && !(ready) && !_stalled) _payload <= payload; \
    end

`define GG_ASSERT(name, condition, clock = clk, reset = rst) \
    `GG_NAMED(name, `GG_CHECK(holds, condition, clock, reset))

`define GG_ASSUME(name, condition, clock = clk, reset = rst) \
    `GG_NAMED(name, `GG_CHECK(precondition, condition, clock, reset))

`define GG_ASSERT_STABLE(name, valid, ready, payload, clock = clk, reset = rst) \
    `GG_NAMED(name, `GG_CHECK_STABLE(holds, valid, ready, payload, clock, reset))

`define GG_ASSUME_STABLE(name, valid, ready, payload, clock = clk, reset = rst) \
    `GG_NAMED(name, `GG_CHECK_STABLE(precondition, valid, ready, payload, clock, reset))

`define GG_ASSERT_NEXT(name, cause, effect, clock = clk, reset = rst) \
    `GG_NAMED(name, \
      bit _caused; \
      `GG_CHECK_WHEN(holds, _caused, effect, clock, reset) \
      always @(posedge clock) _caused <= (cause) && !(reset);)

// A proof starts from any state, so it cannot tell when these begin to hold.
`ifdef FORMAL
`define GG_ASSUME_NO_RESET(name, condition, clock = clk, when = 1'b1)
`else
`define GG_ASSUME_NO_RESET(name, condition, clock = clk, when = 1'b1) \
    `GG_NAMED(name, \
      bit [5:0] _age; \
      `GG_CHECK_WHEN(precondition, when, condition, clock, !_age[5]) \
      always @(posedge clock) if (!_age[5]) _age <= _age + 1'b1;)
`endif

`endif
