"""How a node's job starts and ends, and which fault it reports when several come at once."""

import random

import cocotb

from goldgate.engines.registers.mlp_registers import Fault
from tb.player import chance, follow

TIMEOUT = 3
BY_RANK = ("bus_error", "bad_program", "mismatch", "peer_restarted")


def fault_of(inputs, watching, expired):
    if inputs["cancel"]:
        return Fault.CANCELLED
    found = [Fault[name.upper()] for name in BY_RANK if inputs[name]]
    if expired:
        found.append(Fault.TIMEOUT if inputs["mailing"] or inputs["exchanging"] else Fault.STALLED)
    return found[0] if found and watching else Fault.NONE


def jobs():
    yield {"mailing": 0, "start": 0, "cancel": 0, "timeout_cycles": TIMEOUT}, {"busy": 0, "done": 0}
    phase, fault, cycles, still = "idle", Fault.NONE, 0, 0
    mailing = flush = done = timing = False
    while True:
        trouble, motion = random.choice([0, 0.02, 0.3]), random.choice([0.05, 0.7])
        for _ in range(20):
            was_mailing, mailing = mailing, mailing != chance(0.2 if mailing else 0.04)
            inputs = {name: chance(trouble) for name in BY_RANK}
            inputs |= {name: chance(motion) for name in ("active", "memory_idle")}
            inputs |= {name: chance(0.2) for name in ("start", "acknowledge", "exchanging")}
            inputs |= {"cancel": chance(0.02), "finished": chance(0.08), "mailing": mailing}
            busy = phase != "idle" or mailing
            launch = inputs["start"] and not busy
            outputs = {"running": phase == "running", "stopping": phase == "stopping"}
            outputs |= {"busy": busy, "launch": launch, "flush": flush, "done": done}
            yield inputs | {"timeout_cycles": TIMEOUT}, outputs | {"fault": fault, "cycles": cycles}

            expired = still > TIMEOUT and not flush
            found = fault_of(inputs, not flush and (mailing or phase == "running"), expired)
            still = still + 1 if busy and not inputs["active"] and not flush else 0
            fault = found or (Fault.NONE if launch or mailing > was_mailing else fault)
            flush, cycles, done = bool(found), cycles + timing, done and not inputs["acknowledge"]
            if launch:
                phase, timing, done, cycles = "running", True, False, 0
            elif phase == "running" and (found or inputs["finished"]):
                phase = "stopping"
            elif phase == "stopping":
                phase = "idle" if inputs["memory_idle"] else phase
                if timing and (inputs["memory_idle"] or expired):
                    timing, done = False, True


@cocotb.test()
async def ranks_faults_and_always_interrupts(dut):
    noisy = "acknowledge active exchanging finished memory_idle"
    await follow(dut, jobs, f"{noisy} {' '.join(BY_RANK)}", life=100)


def test_supervisor(bench):
    bench("gg_mlp_supervisor")
