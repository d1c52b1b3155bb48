# SPDX-License-Identifier: GPL-2.0
# Installing, and Debian packages. See Documentation/install.md.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
DKMSDIR ?= /usr/src/profring-$(VERSION)

SHARED_LIB := libprofring.so.$(VERSION)
PRIVATE_LIBS = $(filter-out -Wl% -liberty -lkdumpfile $(call column,2,NCURSES),$(USER_LIBS))
COMPLETIONS := $(DATADIR)/bash-completion/completions

# What is installed, said once for both directions: $(1) is "put" or "take".
define installed_files
$(call $(1),$(BINDIR),$(TOOLS),755)
$(call $(1),$(LIBDIR),$(BUILD)/lib/libprofring.a $(BUILD)/lib/$(SHARED_LIB))
$(call $(1)_link,$(LIBDIR),libprofring.so.0,$(SHARED_LIB))
$(call $(1)_link,$(LIBDIR),libprofring.so,libprofring.so.0)
$(call $(1)_template,$(LIBDIR)/pkgconfig,user/lib/libprofring.pc.in)
$(call $(1),$(INCLUDEDIR)/profring,$(wildcard user/include/profring/*.h))
$(call $(1),$(INCLUDEDIR)/linux,$(wildcard uapi/linux/*.h))
$(call $(1),$(DATADIR)/man/man1,$(wildcard Documentation/man/*.1))
$(call $(1),$(DATADIR)/man/man3,$(wildcard Documentation/man/*.3))
$(call $(1),$(DATADIR)/man/man7,$(wildcard Documentation/man/*.7))
$(call $(1),$(DATADIR)/doc/profring,$(wildcard README.md CHANGELOG.md Documentation/*.md Documentation/*.png))
$(call $(1),$(DATADIR)/profring,packaging/60-profring.rules)
$(call $(1),$(COMPLETIONS),packaging/profring.bash)
$(foreach tool,$(notdir $(TOOLS)),$(call $(1)_link,$(COMPLETIONS),$(tool),profring.bash) &&) true
endef

define dkms_files
$(call $(1)_template,$(DKMSDIR),packaging/dkms.conf.in)
$(call $(1),$(DKMSDIR),packaging/keep-symbols,755)
$(call $(1)_template,$(DATADIR)/profring,packaging/producer.mk.in)
$(foreach file,$(MODULE_SOURCES),$(call $(1),$(DKMSDIR)/$(dir $(file)),$(file)) &&) true
endef
MODULE_SOURCES = Kbuild $(shell find module uapi \( -name '*.[ch]' -o -name Kbuild -o -name '*.mk' \) \
	! -name '*.mod.c' ! -name kernel-features.h)

# $(call put,FOLDER,FILES[,MODE]), $(call put_link,FOLDER,NAME,TARGET), $(call put_template,FOLDER,FILE.in)
put = install -D -m $(or $(3),644) -t "$(DESTDIR)$(1)" $(2)
put_link = ln -sf $(3) "$(DESTDIR)$(1)/$(2)"
put_template = sed $(foreach name,PREFIX LIBDIR INCLUDEDIR DKMSDIR VERSION PRIVATE_LIBS,-e 's|@$(name)@|$($(name))|g') \
	$(2) | install -D -m 644 /dev/stdin "$(DESTDIR)$(1)/$(notdir $(2:.in=))"
take = rm -f $(foreach file,$(notdir $(2)),"$(DESTDIR)$(1)/$(file)")
take_link = $(take)
take_template = $(call take,$(1),$(2:.in=))

# Only folders that carry our name are ours to remove.
remove_empty = for folder in $(foreach folder,$(1),"$(DESTDIR)$(folder)"); do \
	test ! -d "$$folder" || find "$$folder" -type d -empty -delete; done
# The loader finds a library in /usr/local/lib only through its cache.
refresh_loader = $(if $(DESTDIR),,test "$$(id -u)" -ne 0 || PATH="$$PATH:/sbin" ldconfig)

install: tools lib ## the tools, library, headers and manual (PREFIX=/usr/local, DESTDIR=)
	@echo "  INSTALL $(DESTDIR)$(PREFIX)"
	@$(call installed_files,put)
	@$(refresh_loader)

# Several tests run "make install" at once, and must find nothing left to build.
test-host: lib

uninstall: ## remove them, given the same PREFIX and DESTDIR
	@$(call installed_files,take)
	@$(call remove_empty,$(INCLUDEDIR)/profring $(DATADIR)/profring $(DATADIR)/doc/profring)
	@$(refresh_loader)

install-dkms: ## the module's source, for DKMS to build
	@echo "  INSTALL $(DESTDIR)$(DKMSDIR)"
	@$(call dkms_files,put)

uninstall-dkms: ## remove it
	@$(call dkms_files,take)
	@$(call remove_empty,$(DATADIR)/profring $(DKMSDIR))

# dpkg-buildpackage writes into the tree and above it, so it gets a copy.
deb: ## Debian packages, in build/deb
	@scripts/deps tools deb
	rm -rf $(BUILD)/deb
	mkdir -p $(BUILD)/deb/profring
	cp -R $(wildcard *.md *.mk) Kbuild Makefile Documentation debian examples module packaging \
		selftests uapi user $(BUILD)/deb/profring
	cd $(BUILD)/deb/profring && env -u MAKEFLAGS -u BUILD dpkg-buildpackage -b -us -uc
	rm -rf $(BUILD)/deb/profring
	@ls $(BUILD)/deb/*.deb

test-packages: ## in scratch roots: a clone's demo, the packages, DKMS, and Debian 11 (needs root)
	@scripts/deps guest scratch-root
	@selftests/packages/run $(T)

test-builds: ## the static recorder on glibc, musl and arm64; the module and a driver on unusual kernels
	@scripts/deps tools guest arm64 builds
	@{ echo "#> begin builds"; selftests/packages/builds $(T) 2>&1; echo "#> end $$?"; } | \
		scripts/tap-merge builds

.PHONY: install uninstall install-dkms uninstall-dkms deb test-packages test-builds
