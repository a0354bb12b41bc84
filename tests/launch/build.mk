test-programs: $(PROGRAMS)/copy_kernel

$(PROGRAMS)/copy_kernel: tests/launch/copy_kernel.c $(OBJ)/liblower.a $(OBJ)/libbacktrace.a
	mkdir -p $(@D) && $(CC) $(SOURCE_FLAGS) $(WARNINGS) $(SANITIZE) -g -o $@ $^ $(PRIVATE_LIBRARIES) \
		$(SYSTEM_LIBRARIES)
