# The farm needs libnats 3.4 or newer. Without that, or with NATS=, it is left out.

NATS ?= $(shell pkg-config --libs 'libnats >= 3.4' 2>/dev/null)
NATS_SOURCES := $(wildcard daemon/farm/nats/*.c)
LIBS += $(NATS)

$(call objects,$(NATS_SOURCES)) $(addprefix tidy/,$(NATS_SOURCES)): \
    C_OPTIONS += $(if $(NATS),-DWITH_NATS $(shell pkg-config --cflags libnats))
$(call objects,$(NATS_SOURCES)): $(BUILD)/nats

# Rewritten only when libnats comes or goes.
$(BUILD)/nats: packages
	mkdir -p $(@D)
	echo '$(NATS)' | cmp -s - $@ || { echo '$(NATS)' >$@; \
	    $(if $(NATS),,echo '  Building without the farm: it needs libnats-dev 3.4 or newer';) }

# The second make finds the libnats that the first has installed.
.PHONY: farm-demo
farm-demo:
	tests/tools/packages install build use nats farm $(if $(NVCC),cuda)
	$(MAKE) --no-print-directory all $(BUILD)/demo.wav
	tests/tools/with-farm $(BUILD)/phosphord \
	    tests/tools/farm-demo $(BUILD)/demo.wav $(BUILD)/farm-demo.mp4
