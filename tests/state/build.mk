test-programs: $(PROGRAMS)/census/libcuwhy.so

$(PROGRAMS)/census/census.o: tests/state/census.c $(BUILD)/lib/libcuwhy.so
	@mkdir -p $(@D)
	$(COMPILE)

$(PROGRAMS)/census/libcuwhy.so: $(PROGRAMS)/census/census.o $(PRELOAD_OBJECTS) $(LOWER_OBJECTS)
	$(LINK_PRELOAD)
