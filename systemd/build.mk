# Installing, and the Debian package.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
MANDIR ?= $(PREFIX)/share/man
DOCDIR ?= $(PREFIX)/share/doc/phosphord
UNITDIR ?= $(PREFIX)/lib/systemd/system
SYSCONFDIR ?= $(if $(filter /usr /usr/local,$(PREFIX:%/=%)),,$(PREFIX))/etc

VERSION := $(shell sed -n 's/.*define PHOSPHORD_VERSION "\(.*\)"/\1/p' daemon/options.h)
PROGRAMS := $(BUILD)/phosphord $(BUILD)/phosphord-artwork api/client/phosphor-render
UNITS := systemd/phosphord.socket systemd/phosphord-gpu.service
DOCS := $(wildcard docs/*.md) docs/nginx.conf
PICTURES := $(wildcard docs/pictures/*.*)
FORMULAS := $(wildcard docs/formulas/*.txt)
EXAMPLES := $(wildcard docs/examples/*)
DEFAULTS := $(DESTDIR)$(SYSCONFDIR)/default/phosphord

.PHONY: install uninstall deb

# $(call fill,TEMPLATE,TARGET,MORE OPTIONS OF SED) installs a file that names the folders above.
fill = sed -e 's|@BINDIR@|$(BINDIR)|; s|@SYSCONFDIR@|$(SYSCONFDIR)|; s|@DOCDIR@|$(DOCDIR)|' \
           -e 's|@VERSION@|$(VERSION)|' $(3) $(1) >'$(DESTDIR)$(2)' && chmod 644 '$(DESTDIR)$(2)'
FLAGS_FROM_STDIN := -e '/^@FLAGS@/{r /dev/stdin' -e 'd}'

# Under sudo this takes the daemon as it was built. sudo's PATH seldom has nvcc, so building again
# would swap it for one without CUDA.
install: $(if $(and $(SUDO_USER),$(wildcard $(BUILD)/phosphord)),,all)
	install -D -t '$(DESTDIR)$(BINDIR)' $(PROGRAMS)
	install -Dm644 -t '$(DESTDIR)$(UNITDIR)' $(UNITS)
	install -Dm644 -t '$(DESTDIR)$(DOCDIR)' $(DOCS)
	install -Dm644 -t '$(DESTDIR)$(DOCDIR)/pictures' $(PICTURES)
	install -Dm644 -t '$(DESTDIR)$(DOCDIR)/formulas' $(FORMULAS)
	install -Dm644 -t '$(DESTDIR)$(DOCDIR)/examples' $(EXAMPLES)
	install -Dm644 -t '$(DESTDIR)$(MANDIR)/man1' docs/phosphor-render.1
	$(call fill,systemd/phosphord.service.in,$(UNITDIR)/phosphord.service)
	$(call fill,systemd/phosphord.service.in,$(UNITDIR)/phosphord@.service,-f systemd/per-gpu.sed)
	install -d '$(DESTDIR)$(MANDIR)/man8'
	$(BUILD)/phosphord --help | sed -nEf docs/flags-to-man.sed | \
	    $(call fill,docs/phosphord.8.in,$(MANDIR)/man8/phosphord.8,$(FLAGS_FROM_STDIN))
	ln -sf phosphord.8 '$(DESTDIR)$(MANDIR)/man8/phosphord-artwork.8'
	[ -e '$(DEFAULTS)' ] || install -Dm644 systemd/phosphord.default '$(DEFAULTS)'
	$(if $(DESTDIR),,echo 'Installed. To start it: systemctl daemon-reload && systemctl enable --now phosphord')

# The state folder stays, and so does a defaults file that was edited.
uninstall:
	rm -f $(call installed,$(BINDIR),$(PROGRAMS)) $(call installed,$(DOCDIR),$(DOCS)) \
	    $(call installed,$(UNITDIR),$(UNITS) phosphord.service phosphord@.service) \
	    $(call installed,$(DOCDIR)/pictures,$(PICTURES)) $(call installed,$(DOCDIR)/formulas,$(FORMULAS)) \
	    $(call installed,$(DOCDIR)/examples,$(EXAMPLES)) \
	    $(call installed,$(MANDIR)/man1,phosphor-render.1) $(call installed,$(MANDIR)/man8,phosphord.8 phosphord-artwork.8)
	[ ! -d '$(DESTDIR)$(DOCDIR)' ] || find '$(DESTDIR)$(DOCDIR)' -type d -empty -delete
	! cmp -s systemd/phosphord.default '$(DEFAULTS)' || rm '$(DEFAULTS)'

installed = $(foreach file,$(notdir $(2)),'$(DESTDIR)$(1)/$(file)')

# The package has objects of its own, compiled with the distribution's hardening flags.
DEB := $(BUILD)/deb
DEB_VERSION ?= $(VERSION)

deb: packages
	rm -rf $(DEB)/source $(DEB)/phosphord_* $(DEB)/objects/phosphord
	mkdir -p $(DEB)/source
	cp -r systemd/debian $(DEB)/source/
	cp LICENSE $(DEB)/source/debian/copyright
	printf 'phosphord (%s) unstable; urgency=medium\n\n  * Built by make deb.\n\n -- %s  %s\n' \
	    $(DEB_VERSION) "$$(sed -n 's/^Maintainer: //p' systemd/debian/control)" "$$(date -R)" \
	    >$(DEB)/source/debian/changelog
	cd $(DEB)/source && MAKEFLAGS= GNUMAKEFLAGS=--no-print-directory \
	    SOURCE='$(CURDIR)' OBJECTS=$(DEB)/objects debian/rules binary
	echo "To install it and start the service: sudo apt install $$(realpath $(DEB)/phosphord_*.deb)"
