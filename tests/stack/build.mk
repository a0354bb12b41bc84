SITES := $(PROGRAMS)/sites
test-programs: $(addprefix $(SITES)/,libcuwhy_probe.so launches-O0 launches-O3)

# The name makes its frames count as cuwhy's own.
$(SITES)/libcuwhy_probe.so: tests/stack/probe.c $(OBJ)/liblower.a $(OBJ)/libbacktrace.a
	mkdir -p $(@D) && $(CC) $(SOURCE_FLAGS) $(WARNINGS) $(SANITIZE) -O2 -g -shared -fPIC -o $@ $^ \
		$(PRIVATE_LIBRARIES) $(SYSTEM_LIBRARIES)

$(SITES)/launches-%: tests/stack/launches.cu $(SITES)/libcuwhy_probe.so
	$(NVCC) -g -$* -arch=sm_75 -c -o $@.o $<
	$(CXX) $(SANITIZE) -o $@ $@.o $(abspath $(word 2,$^))
