# make            builds build/phosphord, and installs nothing
# make test       runs every test; SANITIZE=1 runs them under ASan and UBSan
# make lint       checks format and runs the linters; `make format` mends the format

BUILD ?= $(if $(SANITIZE),build/sanitize,build)
NVCC ?= $(shell command -v nvcc)
CFLAGS ?= -O2 -g

PACKAGES := libuv libmicrohttpd jansson sndfile libisal libpng zlib nettle
TEST_PACKAGES := check libcurl

WARNINGS := -Wall -Wextra -Wshadow $(if $(CI),-Werror)
SANITIZERS := $(if $(SANITIZE),-fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all)
C_OPTIONS = -std=c11 -D_GNU_SOURCE -I. -fopenmp $(shell pkg-config --cflags $(PACKAGES))
LIBS = $(shell pkg-config --libs $(PACKAGES)) -lunistring -fopenmp -lm

sources = $(sort $(shell find $(1) -name '$(2)'))
objects = $(patsubst %,$(BUILD)/obj/%.o,$(1))

LIBRARY_SOURCES := $(filter-out daemon/main.c,$(call sources,proto api daemon,*.c))
LIBRARY_OBJECTS := $(call objects,$(LIBRARY_SOURCES))

.PHONY: all test lint format clean
.SECONDARY:
.SECONDEXPANSION:
all: $(BUILD)/phosphord

include gpu/build.mk

COMPILE = $(CC) $(C_OPTIONS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(SANITIZERS) $(TUNING) -MMD -MP
LINK = $(CC) $(CFLAGS) $(SANITIZERS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/obj/%.c.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

$(BUILD)/libphosphor.a: $(LIBRARY_OBJECTS)
	@rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/phosphord: $(call objects,daemon/main.c) $(BUILD)/libphosphor.a
	$(LINK)

# Each of these folders of tests/ is one program, and each file in it registers its own suite.
TEST_PROGRAMS := $(addprefix $(BUILD)/test-,unit picture e2e)

$(BUILD)/test-%: $$(call objects,$$(call sources,tests/$$* tests/support,*.c)) $(BUILD)/libphosphor.a
	$(LINK) $(shell pkg-config --libs $(TEST_PACKAGES))

test: all $(TEST_PROGRAMS)
	@set -e; for program in $(TEST_PROGRAMS); do $$program; done

C_FILES = $(call sources,proto api daemon gpu tests,*.c)
FORMATTED = $(C_FILES) $(foreach kind,*.h *.cu *.cuh,$(call sources,proto api daemon gpu tests,$(kind)))

lint: $$(addprefix tidy/,$$(C_FILES))
	clang-format --dry-run --Werror $(FORMATTED)

tidy/%.c:
	clang-tidy --quiet $*.c -- $(C_OPTIONS) $(WARNINGS)

format:
	clang-format -i $(FORMATTED)

clean:
	rm -rf build

-include $(if $(wildcard $(BUILD)/obj),$(call sources,$(BUILD)/obj,*.d))
