DESTINATION = $(DESTDIR)$(PREFIX)
MAN_PAGE := share/man/man1/cuwhy.1
COMPLETION := share/bash-completion/completions/cuwhy
INSTALLED_FILES := bin/cuwhy lib/libcuwhy.so include/cuwhy.h $(MAN_PAGE) $(COMPLETION)
INSTALLED_FOLDERS := lib/cuwhy share/doc/cuwhy

.PHONY: install uninstall portable dist wheel
install: all
	install -D -m 755 $(BUILD)/bin/cuwhy "$(DESTINATION)/bin/cuwhy"
	install -D -m 644 $(BUILD)/lib/libcuwhy.so "$(DESTINATION)/lib/libcuwhy.so"
	install -D -m 644 include/cuwhy.h "$(DESTINATION)/include/cuwhy.h"
	install -D -m 644 docs/cuwhy.1 "$(DESTINATION)/$(MAN_PAGE)"
	install -D -m 644 scripts/completion.bash "$(DESTINATION)/$(COMPLETION)"
	install -D -m 644 -t "$(DESTINATION)/share/doc/cuwhy" LICENSE NOTICE
	rm -rf "$(DESTINATION)/lib/cuwhy"
	find $(BUILD)/lib/cuwhy -type f ! -name '*.pyc' -printf '%P\0' | \
		xargs -0 -I{} install -D -m 644 $(BUILD)/lib/cuwhy/{} "$(DESTINATION)/lib/cuwhy/{}"

uninstall:
	rm -f $(foreach file,$(INSTALLED_FILES),"$(DESTINATION)/$(file)")
	rm -rf $(foreach folder,$(INSTALLED_FOLDERS),"$(DESTINATION)/$(folder)")

# The wheel and the tarball hold one build, made against an old glibc.
OLDEST_GLIBC := 2.28
MACHINE = $(shell uname -m)
TOOLCHAIN ?= .deps/glibc-$(OLDEST_GLIBC)
TOOL = $(abspath $(TOOLCHAIN))/bin/$(MACHINE)-conda-linux-gnu
CONDA_PLATFORM = linux-$(MACHINE:x86_64=64)
PORTABLE := $(BUILD)/portable
RELEASE = cuwhy-$(VERSION)-linux-$(MACHINE)
DIST := $(BUILD)/dist

$(TOOLCHAIN)/complete:
	@command -v micromamba >/dev/null || { echo "The wheel and the tarball need micromamba, to" \
		"get conda-forge's compiler for glibc $(OLDEST_GLIBC)."; exit 1; } >&2
	micromamba create --yes --quiet --prefix "$(abspath $(@D))" --override-channels \
		--channel conda-forge gxx_impl_$(CONDA_PLATFORM)=13 sysroot_$(CONDA_PLATFORM)=$(OLDEST_GLIBC)
	touch $@

# GCC's built-in specs: conda-forge's would put the toolchain's folder in every RPATH.
$(PORTABLE)/specs: $(TOOLCHAIN)/complete
	@mkdir -p $(@D)
	$(TOOL)-gcc -dumpspecs > $@

# That compiler has no libbacktrace, zstd or LZ4, so the system's are used. They need nothing new of glibc.
portable: $(PORTABLE)/specs
	rm -rf $(PORTABLE)/$(RELEASE)
	$(MAKE) --no-print-directory install BUILD=$(PORTABLE) DESTDIR= PREFIX=$(PORTABLE)/$(RELEASE) \
		CC=$(TOOL)-gcc AR=$(TOOL)-ar OBJCOPY=$(TOOL)-objcopy LIBBACKTRACE=$(LIBBACKTRACE) \
		COMPRESSORS="$(COMPRESSORS)" \
		CFLAGS="$(filter-out -g,$(CFLAGS))" LDFLAGS="-specs=$< -static-libgcc -Wl,--strip-debug"
	scripts/check-portable $(OLDEST_GLIBC) $(addprefix $(PORTABLE)/$(RELEASE)/,bin/cuwhy lib/libcuwhy.so)
	@mkdir -p $(DIST)

dist: portable
	tar -C $(PORTABLE) --sort=name --owner=0 --group=0 --numeric-owner --mode=go=u-w \
		-czf $(DIST)/$(RELEASE).tar.gz $(RELEASE)

wheel: portable
	python3 -B scripts/wheel_backend.py $(PORTABLE)/$(RELEASE) $(DIST) \
		manylinux_$(subst .,_,$(OLDEST_GLIBC))_$(MACHINE)
