# `make` builds and installs nothing else. `make demo`, `test` and `lint` first get what is missing.
VERSION := 0.1.0
PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)
ifeq ($(origin AR),default)
AR = $(shell $(CC) -print-prog-name=ar)
endif

CUDA_ROOT := $(shell CUDA_HOME="$(CUDA_HOME)" scripts/find-cuda)
CUDA_LIB := $(patsubst %/,%,$(dir $(firstword $(wildcard \
	$(addsuffix /libcublas.so.*,$(addprefix $(CUDA_ROOT)/,lib64 lib lib/x86_64-linux-gnu))))))
CUDA_INCLUDE := $(addprefix -isystem ,$(filter-out /usr/include,$(CUDA_ROOT)/include))
NVCC ?= $(CUDA_ROOT)/bin/nvcc

WARNINGS := -Wall -Wextra $(WERROR)
C_DIALECT := -std=c11 -D_GNU_SOURCE $(CUDA_INCLUDE)
TEST_CFLAGS := $(C_DIALECT) $(WARNINGS) -O1 -g

.DELETE_ON_ERROR:
.PHONY: all clean setup demo test test-gpu bench-repairs bench-launches lint
all: $(BUILD)/lib/libcuwhy.so $(BUILD)/bin/cuwhy

include src/build.mk
include tests/standins/driver/build.mk
include tests/standins/libraries/build.mk
include examples/build.mk
include tests/build.mk
include $(wildcard tests/*/build.mk)
include scripts/package.mk

# Set-up may bring a toolkit, which only a new make can see.
BUILD_AFTER_SETUP = $(MAKE) --no-print-directory -s -j$(shell nproc)
TEST_ENVIRONMENT = BUILD="$(abspath $(BUILD))" CUDA_ROOT="$(CUDA_ROOT)" CUDA_LIB="$(CUDA_LIB)"
TESTS ?= $(filter-out tests/gpu/%,$(wildcard tests/*/*.bats))
GPU_TESTS ?= $(wildcard tests/gpu/*.bats)

setup:
	@scripts/setup build

demo: setup
	@$(BUILD_AFTER_SETUP) all $(BUILD)/examples/cooperative_grid
	@scripts/demo $(BUILD)

test:
	@scripts/setup standins tests docs fleet hosts arm
	@$(if $(filter no,$(OLDER_CUDA)),,scripts/get-older-cuda)
	@$(BUILD_AFTER_SETUP) run-tests

test-gpu:
	@scripts/setup tests
	@$(BUILD_AFTER_SETUP) run-gpu-tests

bench-repairs: all
	@PYTHONPATH=tests/programs LD_LIBRARY_PATH="$(CUDA_LIB):$$LD_LIBRARY_PATH" \
		$(BUILD)/bin/cuwhy --fix=default,workspace python3 -B tests/bench/repairs.py "$(ONLY)"

bench-launches: all
	@$(NVCC) -O2 -arch=sm_90 -L$(CUDA_LIB) -o $(BUILD)/bench-launches tests/bench/launches.cu
	@$(BUILD)/bin/cuwhy --fix=launch $(BUILD)/bench-launches

lint:
	@scripts/setup standins lint
	@$(BUILD_AFTER_SETUP) run-lint

.PHONY: run-tests run-gpu-tests run-lint
run-tests: all examples test-programs standin-driver standin-libraries
	@$(TEST_ENVIRONMENT) FLOOR=standins scripts/run-tests $(TESTS)

run-gpu-tests: all examples test-programs
	@$(TEST_ENVIRONMENT) FLOOR=gpu scripts/run-tests $(TESTS) $(GPU_TESTS)

run-lint: all
	@scripts/lint $(SOURCE_FLAGS)

clean:
	rm -rf $(BUILD)
