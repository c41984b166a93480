# make test-guest, make sweep-perf: Linux's own PMU driver and perf on the model (docs/guest.md).

GUEST_PACKAGES := $(TEST_PACKAGES) qemu-system-x86 busybox-static linux-perf binutils zstd
BRIDGE := $(filter-out %/hooks.c,$(wildcard tests/guest/bridge/*.c))
PMU_TESTS := $(wildcard tests/guest/pmu/test_*.py)

$(BUILD)/guest/guest-bridge: $(call objects,$(BRIDGE)) $(SIMULATED)
	$(call link,)

# It becomes part of the guest's kernel, so the user's flags are not for it.
$(BUILD)/guest/hooks.o: tests/guest/bridge/hooks.c tests/guest/bridge/mailbox.h
	@mkdir -p $(@D)
	$(call quiet,CC,$<) $(CC) $(LANGUAGE) $(WARNINGS) $(WERROR) -O2 -ffreestanding -fno-pic -mcmodel=kernel \
		-mno-red-zone -mgeneral-regs-only -fno-stack-protector -fno-asynchronous-unwind-tables -c -o $@ $<

$(BUILD)/guest/simctl: PROGRAM_FLAGS := -static
$(BUILD)/guest/each_event: PROGRAM_FLAGS := -shared -fPIC
$(BUILD)/guest/%: tests/guest/programs/%.c tests/guest/bridge/mailbox.h
	@mkdir -p $(@D)
	$(call quiet,CC,$<) $(COMPILE) $(PROGRAM_FLAGS) -o $@ $<

.PHONY: guest-programs test-guest sweep-perf
guest-programs: $(addprefix $(BUILD)/guest/,guest-bridge $(if $(filter x86_64,$(shell uname -m)),hooks.o simctl each_event))

$(addsuffix .run,$(PMU_TESTS)): guest-programs

# One guest at a time: each keeps a core busy, and its bridge needs another at once.
test-guest:
	@.ci/need $(GUEST_PACKAGES)
	@$(MAKE) -j$(JOBS) test-programs guest-programs
	@$(MAKE) -j1 --keep-going $(addsuffix .run,$(PMU_TESTS))

sweep-perf:
	@SWEEP=all $(MAKE) test-guest PMU_TESTS=tests/guest/pmu/test_sweep.py
