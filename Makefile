# msrstat. The targets are described in docs/contributing.md.

BUILD ?= build
CFLAGS ?= -O2 -g
WERROR ?= $(if $(CI),-Werror)
STATIC ?= -static
JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
MAKEFLAGS += --no-print-directory --no-builtin-rules

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 \
	-Wcast-qual -Wwrite-strings -Wvla -Wundef
LANGUAGE := -std=c11 -D_GNU_SOURCE -I.
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(WERROR) $(CPPFLAGS) $(CFLAGS) $(SANITIZE) -pthread
LINK = $(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -pthread
LIBS := -ljansson -lm
FUSE_CFLAGS = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags fuse3 2>/dev/null))

find = $(sort $(shell find $(1) -type f \( $(2) \) 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
quiet = $(if $(V),,@echo '  $(1) $(2)';)

BUILD_PACKAGES := gcc libc6-dev libjansson-dev
TEST_PACKAGES := $(BUILD_PACKAGES) libcmocka-dev python3
SCRIPT_LINTERS := flake8 mypy shellcheck
# Other people's software, which some tests run. Without it those tests say that they are skipped.
PEER_PACKAGES := g++ gfortran libpfm4-dev likwid linux-perf msr-tools pciutils strace openmpi-bin locales libfuse3-dev fuse3 \
	pkg-config time qemu-system-x86 busybox-static zstd sudo tmux

PRODUCT_FOLDERS := base msr pci arch cli
IMPORTER := $(wildcard arch/events/import/*.c)
MARKS_SOURCE := cli/marker/languages/library.c
CORE := $(filter-out base/host_linux.c $(MARKS_SOURCE) cli/commands/main.c $(IMPORTER),$(call find,$(PRODUCT_FOLDERS),-name '*.c'))
DATA := $(call find,arch cli,-name '*.tsv' -o -name '*.txt' -o -name '*.css')
MODEL := $(filter-out tests/sim/tools/%,$(call find,tests/sim,-name '*.c'))
TEST_SUPPORT := $(wildcard tests/unit/support/*.c)
SIMULATED := $(BUILD)/libmsrstat.a $(call objects,$(MODEL))

.PHONY: all FORCE
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/msrstat $(BUILD)/msrstat-sim

# ---- The two binaries: the same objects on two hosts

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(call quiet,CC,$<) $(COMPILE) -MMD -MP -c -o $@ $<

$(BUILD)/sources.list: FORCE
	@mkdir -p $(@D)
	@echo $(CORE) $(DATA) | cmp -s - $@ || echo $(CORE) $(DATA) >$@

$(BUILD)/embedded.c: base/embed.sh $(DATA) $(BUILD)/sources.list
	$(call quiet,EMBED,$@) sh base/embed.sh $(DATA) >$@

$(BUILD)/libmsrstat.a: $(call objects,$(CORE) $(BUILD)/embedded.c)
	$(call quiet,AR,$@) rm -f $@ && $(AR) qcs $@ $^

# The host comes after the library, which needs it, and the library again, which the host needs.
link = @mkdir -p $(@D); $(if $(V),set -x,echo '  LINK $@'); $(LINK) -o $@ $^ $(BUILD)/libmsrstat.a $(1) $(LIBS)

# Off the usual address, which lies on a 2 MiB boundary: there Linux may map the tables as one huge page, and a run that
# reads a few of their lines is charged for them all.
UNALIGNED := -Wl,-Ttext-segment=0x410000

$(BUILD)/msrstat: $(call objects,cli/commands/main.c base/host_linux.c) $(BUILD)/libmsrstat.a
	$(call link,$(if $(STATIC),$(STATIC) $(UNALIGNED)))

$(BUILD)/msrstat-sim: $(call objects,cli/commands/main.c) $(SIMULATED)
	$(call link,$(STATIC))

# ---- The marks for Fortran and Python. They become part of users' programs, so they are never sanitized.

PYTHON_MODULE := $(BUILD)/marks/msrstat/__init__.py $(BUILD)/marks/msrstat/libmsrstat.so

.PHONY: marks
marks: $(BUILD)/marks/libmsrstat.a $(PYTHON_MODULE)

$(BUILD)/marks/%: override SANITIZE :=
$(BUILD)/marks/library.o: $(MARKS_SOURCE) cli/marker/msrstat.h
	@mkdir -p $(@D)
	$(call quiet,CC,$<) $(COMPILE) -fPIC -c -o $@ $<

$(BUILD)/marks/libmsrstat.a: $(BUILD)/marks/library.o
	$(call quiet,AR,$@) rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/marks/msrstat/libmsrstat.so: $(BUILD)/marks/library.o
	@mkdir -p $(@D)
	$(call quiet,LINK,$@) $(LINK) -shared -o $@ $^

$(BUILD)/marks/msrstat/__init__.py: cli/marker/languages/msrstat.py
	@install -D -m 644 $< $@

# ---- The event tables, from checkouts that PERFMON and LINUX name (docs/catalogue.md)

LINUX_VERSION ?= $(shell $(MAKE) -s -C '$(LINUX)' kernelversion 2>/dev/null)
LIBPFM_VERSION ?= $(shell dpkg-query -Wf '$${Version}' libpfm4-dev 2>/dev/null)
required = $(or $($(1)),$(error make catalogue needs $(1), $(2)))

$(BUILD)/import-events: $(call objects,$(IMPORTER) base/host_linux.c) $(BUILD)/libmsrstat.a
	$(call link,-lpfm)

.PHONY: catalogue
catalogue: $(BUILD)/import-events
	$< '$(call required,PERFMON,a checkout of github.com/intel/perfmon)' '$(call required,LINUX,a Linux source tree)' \
		'$(call required,LINUX_VERSION,as that tree does not tell its version)' \
		'$(call required,LIBPFM_VERSION,as dpkg does not tell the version of libpfm4)' $(TABLES)
	python3 -B -m arch.metrics.importer.main '$(LINUX)' '$(PERFMON)' arch/metrics/vendors

# ---- Programs for the tests

$(BUILD)/simctl: $(call objects,$(wildcard tests/sim/tools/simctl*.c)) $(SIMULATED)
	$(call link,$(STATIC))

$(BUILD)/obj/tests/sim/tools/simfuse%: CPPFLAGS += $(FUSE_CFLAGS)
$(BUILD)/simfuse: $(call objects,$(wildcard tests/sim/tools/simfuse*.c)) $(SIMULATED)
	$(call link,-lfuse3)

$(BUILD)/tests/unit/%: $(call objects,tests/unit/%.c $(TEST_SUPPORT)) $(SIMULATED)
	$(call link,-lcmocka)

$(BUILD)/tests/peers/%: $(call objects,tests/peers/%.c $(TEST_SUPPORT)) $(SIMULATED)
	$(call link,-lcmocka -lpfm)

# Workloads stand for users' programs: standalone, and never sanitized.
WORKLOADS := $(patsubst tests/e2e/workloads/%.c,$(BUILD)/workloads/%,$(wildcard tests/e2e/workloads/*.c))
$(BUILD)/workloads/%: override SANITIZE :=
$(BUILD)/workloads/openmp%: WORKLOAD_FLAGS := -fopenmp
$(BUILD)/workloads/static%: WORKLOAD_FLAGS := -static
$(BUILD)/workloads/%: tests/e2e/workloads/%.c
	@mkdir -p $(@D)
	$(call quiet,CC,$<) $(COMPILE) $(WORKLOAD_FLAGS) -MMD -MP -o $@ $<

# ---- Tests. Each file is a target: make tests/unit/cpuset_test.c.run

OWN_TESTS := $(wildcard tests/e2e/test_*.py tests/unit/*_test.c)
LIBPFM_TESTS := $(wildcard tests/peers/*_test.c)
PEER_TESTS := $(wildcard tests/guest/test_*.py tests/peers/test_*.py)
HAVE_LIBPFM := $(or $(CI),$(wildcard /usr/include/perfmon/pfmlib.h))
TEST_PROGRAMS := all marks $(BUILD)/simctl $(WORKLOADS) $(if $(FUSE_CFLAGS),$(BUILD)/simfuse) $(if $(HAVE_LIBPFM),$(BUILD)/import-events)

# The tests list here the note codes that they fire.
export FIRED_NOTES := $(abspath $(BUILD))/fired-notes

PARALLEL := -j$(JOBS) --keep-going --output-sync=target

.PHONY: test test-sanitized test-hardware own-tests all-tests test-programs
test:
	@.ci/need $(TEST_PACKAGES)
	@.ci/need --optional $(PEER_PACKAGES) $(SCRIPT_LINTERS)
	@rm -f $(FIRED_NOTES)
	@$(MAKE) $(PARALLEL) all-tests

test-sanitized:
	@.ci/need $(TEST_PACKAGES)
	@$(MAKE) $(PARALLEL) own-tests BUILD=$(BUILD)/sanitized STATIC= CFLAGS='-O1 -g' \
		SANITIZE='-fsanitize=address,undefined -fno-sanitize-recover=all'

# The only target that programs this machine's own counters.
test-hardware: $(BUILD)/msrstat
	$< selftest --report $(BUILD)/selftest.json

own-tests: $(addsuffix .run,$(OWN_TESTS))
all-tests: $(addsuffix .run,$(PEER_TESTS) $(if $(HAVE_LIBPFM),$(LIBPFM_TESTS))) own-tests
	$(if $(HAVE_LIBPFM),,@echo 'Skipped for want of libpfm4-dev: $(LIBPFM_TESTS)')
	@.ci/check-note-codes --fired $(FIRED_NOTES)
	@echo 'All tests that ran have passed.'

test-programs: $(TEST_PROGRAMS)

tests/%.c.run: $(BUILD)/tests/%
	@$<

%.py.run: test-programs
	@echo '$*.py'; MSRSTAT_BUILD=$(abspath $(BUILD)) python3 -B tests/e2e/runner.py $*.py

# ---- Lint. Each file is a target: make base/text.c.tidy

C_FILES := $(call find,$(PRODUCT_FOLDERS) tests,-name '*.[ch]')

.PHONY: lint format
lint:
	@.ci/need $(TEST_PACKAGES) libpfm4-dev libfuse3-dev liburing-dev pkg-config clang-format clang-tidy $(SCRIPT_LINTERS)
	.ci/check-includes
	.ci/check-cpu-questions
	.ci/check-note-codes
	BUILD=$(BUILD) .ci/check-scripts
	@clang-format --dry-run --Werror $(C_FILES)
	@$(MAKE) $(PARALLEL) $(addsuffix .tidy,$(filter %.c,$(C_FILES)))

%.c.tidy:
	$(call quiet,TIDY,$*.c) clang-tidy --quiet $*.c -- $(LANGUAGE) $(FUSE_CFLAGS) -fno-caret-diagnostics

format:
	@clang-format -i $(C_FILES)

# ---- Trying it, and installing it

DEMO := run -C 0 -g mem -g ipc -- $(BUILD)/workloads/stream
VERSION := $(shell sed -n 's/.*MSRSTAT_VERSION "\(.*\)"/\1/p' base/version.h)
ROOT = $(DESTDIR)$(PREFIX)
# Where python3 looks for modules under PREFIX, if it does.
PYTHON_DIR ?= $(or $(shell python3 -c 'import site; print(*site.getsitepackages(), sep="\n")' 2>/dev/null | \
	grep -m1 '^$(PREFIX)/lib'),$(PREFIX)/lib/python3/dist-packages)

.PHONY: demo install uninstall deb
demo:
	@.ci/need $(BUILD_PACKAGES)
	@$(MAKE) -s -j$(JOBS) all $(BUILD)/workloads/stream quiet=
	$(BUILD)/msrstat-sim $(DEMO)
	@echo 'The kernel really ran, but those counts are simulated. On real hardware, run:'
	@echo '    sudo $(BUILD)/msrstat $(DEMO)'

$(BUILD)/msrstat.1: cli/packaging/manual.sh $(BUILD)/msrstat
	$(call quiet,MAN,$@) sh $^ >$@

install: all marks $(BUILD)/msrstat.1
	install -D -t "$(ROOT)/bin" $(BUILD)/msrstat $(BUILD)/msrstat-sim
	install -D -m 644 -t "$(ROOT)/include" cli/marker/msrstat.h cli/marker/languages/msrstat.f90
	install -D -m 644 -t "$(ROOT)/include/msrstat" cli/marker/likwid/*
	install -D -m 644 -t "$(ROOT)/lib" $(BUILD)/marks/libmsrstat.a
	install -D -m 644 -t "$(DESTDIR)$(PYTHON_DIR)/msrstat" $(PYTHON_MODULE)
	install -D -m 644 -t "$(ROOT)/share/man/man1" $(BUILD)/msrstat.1
	ln -sf msrstat.1 "$(ROOT)/share/man/man1/msrstat-sim.1"
	install -D -m 644 cli/packaging/completion.bash "$(ROOT)/share/bash-completion/completions/msrstat"
	ln -sf msrstat "$(ROOT)/share/bash-completion/completions/msrstat-sim"
	install -D -m 644 -t "$(ROOT)/lib/systemd/system" cli/packaging/msrstat-exporter.service
	sed -i 's|"/usr/bin/|"$(PREFIX)/bin/|' "$(ROOT)/lib/systemd/system/msrstat-exporter.service"
	install -D -m 644 -t "$(ROOT)/share/msrstat" cli/packaging/grafana-dashboard.json
	install -D -m 644 -t "$(ROOT)/share/doc/msrstat" README.md CHANGELOG.md LICENSE
	install -D -m 644 -t "$(ROOT)/share/doc/msrstat/docs" docs/*.md docs/*.png

uninstall:
	rm -f "$(ROOT)/include/msrstat.h" $(foreach name,msrstat msrstat-sim,"$(ROOT)/bin/$(name)" \
		"$(ROOT)/share/man/man1/$(name).1" "$(ROOT)/share/bash-completion/completions/$(name)")
	rm -rf "$(ROOT)/include/msrstat.f90" "$(ROOT)/include/msrstat" "$(ROOT)/lib/libmsrstat.a" "$(DESTDIR)$(PYTHON_DIR)/msrstat"
	rm -rf "$(ROOT)/share/doc/msrstat" "$(ROOT)/share/msrstat" "$(ROOT)/lib/systemd/system/msrstat-exporter.service"

deb:
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(BUILD)/deb PREFIX=/usr PYTHON_DIR=/usr/lib/python3/dist-packages
	sh cli/packaging/deb.sh $(BUILD)/deb $(VERSION) $(BUILD)

.PHONY: clean
clean:
	rm -rf $(BUILD)

-include tests/fuzz/rules.mk tests/bench/rules.mk tests/guest/rules.mk
-include $(call find,$(BUILD)/obj $(BUILD)/workloads,-name '*.d')
