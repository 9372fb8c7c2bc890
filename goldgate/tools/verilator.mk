# Read after Verilator's own makefile. Compiles a model as two units, so that the headers are
# parsed at most twice and code that runs once is not optimized.

VPATH += $(COCOTB_MAIN)
GOLDGATE_COMPILE = $(CXX) $(CXXFLAGS) $(CPPFLAGS) -pipe -w

.PHONY: runtime
runtime: libruntime.a runtime.h.gch/fast runtime.h.gch/slow

runtime.h:
	printf '#include "%s.h"\n' verilated verilated_vpi verilated_dpi verilated_syms \
	  verilated_timing $(if $(filter 1,$(VM_TRACE_FST)),verilated_fst_c) > $@
runtime.h.gch/fast runtime.h.gch/slow: runtime.h
	mkdir -p $(@D)
	$(GOLDGATE_COMPILE) $(if $(filter fast,$(@F)),$(OPT_FAST)) -x c++-header $< -o $@
libruntime.a: $(VK_GLOBAL_OBJS) | runtime.h

fast.cpp:
	printf '#include "%s.cpp"\n' $(VM_FAST) verilator > $@
slow.cpp:
	printf '#include "%s.cpp"\n' $(VM_SLOW) > $@
fast.o: fast.cpp
	$(GOLDGATE_COMPILE) $(OPT_FAST) -I$(COCOTB_MAIN) -include $(RUNTIME)/runtime.h -c $< -o $@
slow.o: slow.cpp
	$(GOLDGATE_COMPILE) -include $(RUNTIME)/runtime.h -c $< -o $@
simulator: fast.o slow.o
	$(LINK) $(LDFLAGS) $^ $(RUNTIME)/libruntime.a $(LDLIBS) -o $@
