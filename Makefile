# make         builds build/phosphord, and installs nothing; NVCC= leaves CUDA out
# make demo    installs what is missing, builds, and makes a video with a cover, a title and sound
# make farm-demo    makes a video on a farm: a broker, a front and two nodes on loopback
# make test    installs what is missing and runs every test; SANITIZE=1 adds ASan and UBSan
# make install installs under PREFIX and DESTDIR; `make uninstall` removes it
# make deb     installs what is missing and builds a Debian package
# make stress  runs the long tests: kills, stalled clients and leaks; it takes SANITIZE=1 too
# make bench   measures speed against ffmpeg; BENCH='--help' tells how to choose
# make fuzz    runs each target of tests/fuzz/ for FUZZ_SECONDS, from FUZZ_SEED unless that is 0
# make lint    checks the format and runs the linters; `make format` mends the format
# make docs    brings the generated parts of docs/ up to date
# make gallery draws the pictures of docs/gallery.md again
# make recipes-test installs what is missing and runs the lines of docs/recipes.md and the README
# make page-test    installs what is missing and tries the web page in headless Chromium
# make openapi-test validates /openapi.json, holds the daemon's answers to it, and tries a generated client
# make service-test installs MinIO and the Standard Webhooks library, and sends jobs by URL against them
# make ffmpeg-test  runs the tests that need ffmpeg against other versions of it, from conda-forge
# make library-test does the same for libmicrohttpd and ISA-L
# make release-test holds the build to the answers and the stored jobs of each release
# V=1 shows each command.

BUILD ?= $(if $(SANITIZE),build/sanitize,build)
NVCC ?= $(shell command -v nvcc)
CFLAGS ?= -O2 -g
FUZZ_SECONDS ?= 600
FUZZ_SEED ?= 0

# The pkg-config names in one group of the list of packages.
libraries = $(shell awk '$$1 == "$(1)" && $$3 == "library" { print $$4 }' tests/tools/packages.txt)
PACKAGES := $(call libraries,build)
TEST_PACKAGES := $(call libraries,test)

# Whatever calls pkg-config is expanded in recipes alone, after `packages` has run.
WARNINGS := -Wall -Wextra -Wshadow $(if $(CI),-Werror)
CHECKS := -fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all
SANITIZERS := $(if $(SANITIZE),$(CHECKS))
C_OPTIONS = -std=c11 -D_GNU_SOURCE -I. -fopenmp $(shell pkg-config --cflags $(PACKAGES))
LIBS = $(shell pkg-config --libs $(PACKAGES)) -lgif -lunistring $(CUDA_LIBS) -fopenmp -lm
TEST_LIBS = $(shell pkg-config --libs $(TEST_PACKAGES))

sources = $(sort $(shell find $(1) -name '$(2)'))
objects = $(patsubst %,$(BUILD)/obj/%.o,$(1))
objects_in = $(call objects,$(call sources,$(1),*.c))

LIBRARY_SOURCES := $(filter-out daemon/main.c daemon/artwork/painter/%,$(call sources,proto api daemon,*.c))
LIBRARY_OBJECTS := $(call objects,$(LIBRARY_SOURCES))

MAKEFLAGS += --no-builtin-rules $(if $(filter clean,$(MAKECMDGOALS)),,-j$(shell nproc))
$(V).SILENT:
.PHONY: all packages demo test stress bench fuzz lint lint-format lint-includes lint-shell lint-docs format docs clean
.SECONDARY:
.SECONDEXPANSION:
.DELETE_ON_ERROR:

# The daemon

all: $(BUILD)/phosphord $(BUILD)/phosphor-render

include api/build.mk
include daemon/farm/build.mk
include daemon/artwork/build.mk
include gpu/build.mk
include systemd/build.mk

NEEDED := build $(if $(NVCC),cuda) $(if $(filter demo test bench,$(MAKECMDGOALS)),use) \
          $(if $(filter test stress bench,$(MAKECMDGOALS)),test) $(filter deb,$(MAKECMDGOALS))

packages:
	tests/tools/packages $(if $(filter demo test deb,$(MAKECMDGOALS)),install,check) $(NEEDED)

$(LIBRARY_OBJECTS): | packages

COMPILE = $(CC) $(C_OPTIONS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(SANITIZERS) $(TUNING) -MMD -MP
LINK = echo "  LINK $@" && $(CC) $(CFLAGS) $(SANITIZERS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/obj/%.c.o: %.c | packages
	@echo "  CC   $<"
	mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

# Rewritten only when the list changes, as it does with NVCC or when a source is removed.
$(BUILD)/members: packages
	mkdir -p $(@D)
	echo $(LIBRARY_OBJECTS) | cmp -s - $@ || echo $(LIBRARY_OBJECTS) >$@

$(BUILD)/libphosphor.a: $(LIBRARY_OBJECTS) $(BUILD)/members
	rm -f $@
	$(AR) qcs $@ $(LIBRARY_OBJECTS)

$(BUILD)/phosphord: $(call objects,daemon/main.c) $(BUILD)/libphosphor.a
	$(LINK)

$(BUILD)/phosphor-render: api/client/phosphor-render
	mkdir -p $(@D)
	cp $< $@

# Tests. Each of these folders of tests/ is one program, and each file registers its own suite.

TEST_PROGRAMS := $(patsubst tests/%,$(BUILD)/test-%,$(wildcard tests/unit tests/picture tests/e2e))

$(BUILD)/test-%: $$(call objects_in,tests/$$* tests/support tests/laws tests/signals) \
                 $(BUILD)/libphosphor.a
	$(LINK) $(TEST_LIBS)

# The daemon, with a worker and allocations that fail on demand.
$(BUILD)/phosphord-faulty: $(call objects,daemon/main.c tests/tools/faults.c) $(BUILD)/libphosphor.a
	$(LINK) -Wl,--wrap=engine_begin,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup

$(call objects,tests/picture/formula/formula_test.c): docs/formulas/isodynamic.txt

# Tests look for these beside their own program.
$(BUILD)/test-e2e: | $(BUILD)/phosphord-faulty $(BUILD)/phosphor-render

test: all $(TEST_PROGRAMS)
	tests/tools/run-suites $(TEST_PROGRAMS)

$(BUILD)/test-stress: $(call objects,tests/e2e/e2e.c) | $(BUILD)/phosphord-faulty

stress: all $(BUILD)/test-stress
	$(BUILD)/test-stress

# The versions of Ubuntu 22.04, Ubuntu 24.04 and Debian 13; of the libraries, Debian 13's and the newest.
FFMPEG_VERSIONS ?= 4.4 6.1 7.1
HTTP_VERSIONS ?= 1.0.1 1.0.10
ISAL_VERSIONS ?= 2.31 2.32

.PHONY: ffmpeg-test library-test
ffmpeg-test: all $(BUILD)/test-e2e
	tests/tools/other-versions $(BUILD) ffmpeg $(FFMPEG_VERSIONS)

library-test: all $(BUILD)/test-e2e
	tests/tools/other-versions $(BUILD) libmicrohttpd $(HTTP_VERSIONS)
	tests/tools/other-versions $(BUILD) isa-l $(ISAL_VERSIONS)

# Debian's own Python is the one that sees Debian's packages.
.PHONY: release-test
release-test: all
	tests/tools/packages install use release
	/usr/bin/python3 -B tests/releases/release_test.py $(BUILD)/phosphord

# Fuzzing. Each tests/fuzz/NAME.c is one target, which `make fuzz/NAME` runs alone. NAME.dict may
# list the words of its language. What it finds is left in build/fuzz/.

FUZZ := build/fuzz
FUZZ_COMPILE = clang $(C_OPTIONS) $(WARNINGS) -Wno-pass-failed -O1 -g $(CHECKS)

fuzz: $(patsubst tests/%.c,%,$(wildcard tests/fuzz/*.c))

fuzz/%: $(FUZZ)/fuzz-%
	mkdir -p $(FUZZ)/$*.corpus
	$< -max_total_time=$(FUZZ_SECONDS) -seed=$(FUZZ_SEED) -timeout=20 -artifact_prefix=$(FUZZ)/$*- \
	    $(addprefix -dict=,$(wildcard tests/fuzz/$*.dict)) $(FUZZ)/$*.corpus 2>$(FUZZ)/$*.log \
	    || { tail -n 50 $(FUZZ)/$*.log; exit 1; }
	echo "$*: $$(tail -n 1 $(FUZZ)/$*.log)"

$(FUZZ)/obj/%.c.o: %.c | packages
	mkdir -p $(@D)
	$(FUZZ_COMPILE) -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

# Of the engine, only what works out the values of moving settings.
FUZZED := $(LIBRARY_SOURCES) $(wildcard tests/laws/*.c gpu/formula/*.c) gpu/path/moments.c \
          gpu/path/signal/filter.c

$(FUZZ)/libphosphor.a: $(FUZZED:%=$(FUZZ)/obj/%.o)
	rm -f $@
	$(AR) qcs $@ $^

$(FUZZ)/fuzz-%: $(FUZZ)/obj/tests/fuzz/%.c.o $(FUZZ)/libphosphor.a
	$(FUZZ_COMPILE) -fsanitize=fuzzer -o $@ $^ $(LIBS)

# The pictures' decoders are not in the library. See the target for what is wrapped.
FUZZED_PICTURES := $(patsubst %,daemon/artwork/painter/%.c,decode jpeg png webp profile picture) \
                   tests/fuzz/pictures.c tests/support/saved.c tests/support/bytes.c \
                   proto/base/problem.c proto/base/text.c

$(FUZZ)/fuzz-pictures: $(FUZZED_PICTURES:%=$(FUZZ)/obj/%.o)
	$(FUZZ_COMPILE) -fsanitize=fuzzer -Wl,--wrap=decoding_allows -o $@ $^ $(LIBS) $(TEST_LIBS) \
	    $$(pkg-config --libs $(PAINTER_PACKAGES))

# The demo, the benchmark and the manual

$(BUILD)/signals: $(call objects,tests/tools/signals.c) $(call objects_in,tests/signals)
	$(LINK)

$(BUILD)/demo.wav: $(BUILD)/signals
	$< demo $@

demo: all $(BUILD)/signals
	tests/tools/with-daemon $(BUILD)/phosphord tests/tools/demo $(BUILD)

.PHONY: recipes-test gallery
recipes-test: all $(BUILD)/signals
	tests/tools/packages install use recipes $(if $(NATS),farm)
	NATS='$(NATS)' /usr/bin/python3 -B tests/recipes/recipes_test.py $(BUILD)

gallery: all $(BUILD)/signals
	tests/tools/with-daemon $(BUILD)/phosphord tests/tools/gallery $(BUILD)/signals docs/gallery.md

$(BUILD)/bench: $(call objects_in,tests/bench tests/signals) $(BUILD)/libphosphor.a
	$(LINK)

bench: all $(BUILD)/bench
	$(BUILD)/bench $(BENCH)

$(BUILD)/settings-tables: $(call objects,tests/tools/settings_tables.c) $(BUILD)/libphosphor.a
	$(LINK)

# The page as it should be: its own text down to the mark, then the tables.
$(BUILD)/settings.md: docs/settings.md $(BUILD)/settings-tables
	{ sed '/^<!-- make docs/q' $<; $(BUILD)/settings-tables; } >$@

docs: $(BUILD)/settings.md
	cp $< docs/

# Format and linters

CODE := proto api daemon gpu tests
C_FILES = $(call sources,$(CODE),*.c)
FORMATTED = $(foreach kind,*.c *.h *.cu *.cuh,$(call sources,$(CODE),$(kind)))
SCRIPTS = $(shell grep -rIlE '^\#!/.*\b(ba)?sh$$' $(CODE) .ci docs $(wildcard docker systemd))

lint: lint-format lint-includes lint-shell lint-docs $$(addprefix tidy/,$$(C_FILES))

lint-format:
	clang-format --dry-run --Werror $(FORMATTED)

lint-includes:
	tests/tools/includes

lint-shell:
	shellcheck --external-sources $(SCRIPTS)

lint-docs: $(BUILD)/settings.md
	diff docs/settings.md $(BUILD)/settings.md || { echo "Stale: run 'make docs'"; exit 1; }
	tests/tools/links README.md docs/*.md

# Without carets the compiler does not count aloud the warnings of system headers.
tidy/%.c: | packages
	clang-tidy --quiet $*.c -- $(C_OPTIONS) $(WARNINGS) -fno-caret-diagnostics

format:
	clang-format -i $(FORMATTED)

clean:
	rm -rf build

-include $(foreach folder,$(wildcard $(BUILD)/obj $(FUZZ)/obj),$(call sources,$(folder),*.d))
