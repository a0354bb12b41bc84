LOAD := $(PROGRAMS)/load
LOAD_CALLERS := $(addprefix $(LOAD)/,busy descriptors exhausted forking half_loaded jit leaving \
	low_import odd_places odd_places.so waits_in_constructor.so)

test-programs: $(LOAD_CALLERS) $(addprefix $(LOAD)/,reloading starve.so interposer.so neighbours.so \
	neighbours-no-plt.so awaits_failure.so)

$(LOAD_CALLERS): tests/load/calls.h
$(LOAD_CALLERS): links = $(call example_libraries,cublas cublasLt)
$(LOAD)/odd_places: $(LOAD)/odd_places.so
$(LOAD)/odd_places: private links += -Wl,--no-as-needed $(abspath $@).so
# The real cuBLAS needs the unwinder, and the stand-in does not.
$(LOAD)/jit $(LOAD)/waits_in_constructor.so: links += -Wl,--no-as-needed -lgcc_s
$(LOAD)/low_import: $(LOAD)/low_import.so
$(LOAD)/low_import: private links += -no-pie -Wl,--no-as-needed $(abspath $@).so
$(LOAD)/low_import.so: links = -Wl,-z,now
$(LOAD)/half_loaded: $(BUILD)/standins/libcuda.so.1
$(LOAD)/half_loaded: private links = -rdynamic $(BUILD)/standins/libcuda.so.1
$(LOAD)/neighbours.so: $(LOAD)/slow_to_relocate.so
$(LOAD)/neighbours.so: private links = -Wl,--no-as-needed -lgcc_s $(abspath $(LOAD))/slow_to_relocate.so
$(LOAD)/neighbours-no-plt.so: tests/load/neighbours.c $(LOAD)/slow_to_relocate.so
	$(BUILD_TEST) -shared -fPIC -fno-plt -Wl,--no-as-needed -lgcc_s $(abspath $(lastword $^))

$(LOAD)/%.so: tests/load/%.c
	$(BUILD_TEST) -shared -fPIC -DLIBRARY $(links) -ldl

$(LOAD)/%: tests/load/%.c
	$(BUILD_TEST) $(links) -ldl
