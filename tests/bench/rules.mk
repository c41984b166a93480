# make bench [BENCH='small models scaling timelines reading regions ranks merging']: the figures of docs/performance.md.

BENCH_PACKAGES := $(BUILD_PACKAGES) python3 hyperfine time strace likwid linux-perf libfuse3-dev fuse3 pkg-config \
	liburing-dev qemu-system-x86 busybox-static

$(BUILD)/read_cpus: $(call objects,tests/bench/read_cpus.c base/host_linux.c) $(BUILD)/libmsrstat.a
	$(call link,-static -luring)

$(BUILD)/skeleton: $(call objects,tests/bench/skeleton.c)
	$(call quiet,LINK,$@) $(LINK) -static -o $@ $^

.PHONY: bench
bench:
	@.ci/need $(BENCH_PACKAGES)
	@$(MAKE) -s -j$(JOBS) test-programs $(BUILD)/read_cpus $(BUILD)/skeleton quiet=
	@MSRSTAT_BUILD=$(abspath $(BUILD)) python3 -B -m tests.bench.bench $(BENCH)
