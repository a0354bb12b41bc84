# `make test-sanitized [SANITIZERS=...] [TESTS=...]`: the suite on a cuwhy built with each sanitizer.
SANITIZERS ?= address undefined thread
WITH_OWN_BUILDS := tests/interpose/aarch64.bats tests/cli/install.bats

.PHONY: test-sanitized
test-sanitized:
	@scripts/setup standins tests docs fleet hosts
	@for each in $(SANITIZERS); do echo "# -fsanitize=$$each" && \
		$(BUILD_AFTER_SETUP) run-tests BUILD="$(BUILD)/$$each" SANITIZER=$$each \
			TESTS="$(filter-out $(WITH_OWN_BUILDS),$(TESTS))" || failed=1; \
	done; exit $${failed:-0}

ifdef SANITIZER
export SANITIZER
SANITIZE = -fsanitize=$(SANITIZER) -fno-omit-frame-pointer
SANITIZER_RUNTIME = $(shell $(CC) -print-file-name=lib$(firstword \
	$(filter asan tsan,$(SANITIZER:address=asan) $(SANITIZER:thread=tsan))).so)

ifneq ($(SANITIZER),undefined)
# The runtime must come before libc in a program that knows nothing of it, as an auxiliary does.
$(BUILD)/lib/libcuwhy.so: LDFLAGS += -Wl,--auxiliary=$(realpath $(SANITIZER_RUNTIME))
# The runtime calls dlsym before it is ready.
$(patsubst %,$(OBJ)/%.c.o,interpose/loader_hooks interpose/got_patching loader/libc \
	loader/elf_symbols api/table): \
	SANITIZE :=
endif
endif
