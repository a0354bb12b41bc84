# Stand-ins for cuBLASLt, cuBLAS, cuSOLVER and cuFFT. As in the real ones, a symbol's version is the soname.
STANDIN_LIBRARIES := $(addprefix $(BUILD)/standins/, \
	libcublasLt.so.13 libcublas.so.13 libcusolver.so.12 libcufft.so.12)

.PHONY: standin-libraries
standin-libraries: $(STANDIN_LIBRARIES)

libraries_source := tests/standins/libraries
libraries_build := $(BUILD)/standins/libraries
library_objects = $(patsubst $(libraries_source)/%.c,$(libraries_build)/%.o, \
	$(wildcard $(libraries_source)/$(1)/*.c $(libraries_source)/common/*.c))

$(libraries_build)/%.o: $(libraries_source)/%.c $(wildcard $(libraries_source)/*/*.h)
	@mkdir -p $(@D)
	$(CC) $(TEST_CFLAGS) -fPIC -c -o $@ $<

$(BUILD)/standins/libcublasLt.so.13: $(call library_objects,lt)
$(BUILD)/standins/libcublas.so.13: $(call library_objects,blas) $(BUILD)/standins/libcublasLt.so.13
$(BUILD)/standins/libcusolver.so.12: $(call library_objects,solver) $(BUILD)/standins/libcublas.so.13
$(BUILD)/standins/libcufft.so.12: $(libraries_build)/fft/plan.o

$(STANDIN_LIBRARIES):
	echo '$(@F) { global: cublas*; cusolver*; cufft*; local: *; };' >$(libraries_build)/$(@F).map
	$(CC) -shared -pthread -Wl,-soname,$(@F),-Bsymbolic,-z,defs,-rpath,'$$ORIGIN' \
		-Wl,--version-script,$(libraries_build)/$(@F).map -o $@ $^ \
		-Wl,--as-needed -llapacke -lopenblas -ldl -lm
