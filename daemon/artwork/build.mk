# phosphord-artwork is a program of its own, so that the daemon never loads its libraries.

PAINTER_PACKAGES := $(shell awk '$$3 == "painter" { print $$4 }' tests/tools/packages.txt)
PAINTER_OPTIONS = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PAINTER_PACKAGES)))

$(BUILD)/obj/daemon/artwork/painter/%.c.o tidy/daemon/artwork/painter/%.c: C_OPTIONS += $(PAINTER_OPTIONS)

$(BUILD)/phosphord-artwork: LIBS = $(shell pkg-config --libs $(PAINTER_PACKAGES) libjpeg libpng libseccomp) -lunistring -lm
$(BUILD)/phosphord-artwork: $(call objects_in,daemon/artwork/painter) $(BUILD)/libphosphor.a
	$(LINK)

# These look for it beside themselves.
$(BUILD)/phosphord $(BUILD)/phosphord-faulty $(BUILD)/test-unit: | $(BUILD)/phosphord-artwork
