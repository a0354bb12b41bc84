# The parsers, built again under the sanitizers. The linker drops what no target reaches.
FUZZ := $(BUILD)/fuzz
FUZZ_SOURCES := $(wildcard tests/fuzz/*.c) \
	$(addprefix src/util/,log_path.c names.c options.c pages.c text.c) \
	$(addprefix src/api/,call.c enums.c filter.c fix.c injection.c table.c) \
	src/loader/embedded.c src/devcode/fatbin.c src/devcode/targets.c \
	$(wildcard src/devcode/ptx*.c) \
	$(addprefix src/devcode/,grid_barrier.c kernel_copy.c saved_state.c spin_wait.c) \
	src/loader/entry_points.c src/loader/prologue.c src/devcode/jit_work.c \
	$(addprefix src/output/,colour.c json.c paragraph.c textfile.c) \
	$(addprefix src/stack/,demangle.c demangle_rust.c) \
	$(addprefix src/cli/,blind_spots.c doctor_cache.c doctor_code.c doctor_file.c doctor_print.c \
		doctor_search.c usage.c)
FUZZ_OBJECTS := $(patsubst %,$(FUZZ)/%.o,$(FUZZ_SOURCES))
FUZZ_FLAGS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fsigned-char \
	-ffunction-sections -fdata-sections

ifneq ($(wildcard $(shell $(CC) -print-file-name=libasan.so 2>/dev/null)),)
test-programs: $(FUZZ)/fuzz
endif

# The descriptors bring in the rest, unsanitized, and a target's own stderr_write comes first.
# With older compilers, a PIE can be loaded where the sanitizer keeps its heap.
$(FUZZ)/fuzz: $(FUZZ_OBJECTS) $(OBJ)/liblower.a $(OBJ)/libbacktrace.a
	$(CC) $(SOURCE_FLAGS) $(FUZZ_FLAGS) -no-pie -o $@ $^ -Wl,--gc-sections,--allow-multiple-definition $(PRIVATE_LIBRARIES)

$(FUZZ)/%.c.o: %.c | cuda-headers
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(WARNINGS) $(FUZZ_FLAGS) -MMD -MP -c -o $@ $<

-include $(FUZZ_OBJECTS:.o=.d)
