# A thin layer over CMake. docs/building.md lists the targets.
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
CMAKE_FLAGS ?=
PYTEST_FLAGS ?=
BENCH_FLAGS ?=
SUITES ?= all
CORE ?= cortex-m4
PORT ?= 8000
GRAPHS ?= 20000
SEED ?= 0
SECONDS ?= 600
FUZZED ?= onnx tflite caffe caffe2 inputs

VENV := build/venv
BENCH_VENV := build/bench-venv
NETWORKS := build/bench-models
OTHERS := build/bench-others
BATCHED := build/bench-batch8
EXPORTS := build/exports
RESNET := build/resnet
DIGITS := examples/digits
DEMO := $(BUILD)/demo
CLASSIFY := $(BUILD)/classify
FIRMWARE := $(BUILD)/firmware
BOARD := tests/rigs/cortex_m
WEB := $(BUILD)/web
AARCH64 := $(BUILD)/aarch64
ACL_SYSROOT := build/acl-sysroot
LINT := $(BUILD)/lint
FUZZ := $(BUILD)/fuzz
SEEDS := $(BUILD)/seeds

PYTEST = NNWELD=$(BUILD)/nnweld $(VENV)/bin/pytest -n 2 --dist worksteal -ra $(PYTEST_FLAGS)
C_FILES = $(shell find bench cli examples include src tests -name '*.[ch]' -o -name '*.[ch]pp' \
    -o -name '*.cl')

MAKEFLAGS += --no-print-directory
.NOTPARALLEL:
.PHONY: all install demo classify firmware web tools test test-sanitized test-networks test-exports
.PHONY: test-targets test-aarch64 test-acl test-random fuzz fuzz-slice bench lint format docs clean

all:
	cmake -S . -B $(BUILD) $(CMAKE_FLAGS)
	cmake --build $(BUILD) --parallel $(JOBS) --target nnweld static shared

install: all
	cmake --install $(BUILD) --prefix "$(PREFIX)"

demo: all
	rm -rf $(DEMO)
	$(BUILD)/nnweld compile $(DIGITS)/digits.onnx -o $(DEMO) --name digits
	$(CC) -O2 -I $(DEMO) $(DEMO)/*.c $(DIGITS)/main.c -lm -o $(DEMO)/digits
	$(DEMO)/digits

classify: all $(RESNET)/resnet.onnx
	$(if $(PHOTO),,$(error Name a JPEG file, as in: make classify PHOTO=cat.jpg))
	$(BUILD)/nnweld compile $(RESNET)/resnet.onnx -o $(CLASSIFY) --name resnet
	$(CC) -O2 -I $(CLASSIFY) $(CLASSIFY)/*.c examples/classify/main.c -ljpeg -lm \
	    -o $(CLASSIFY)/classify
	$(CLASSIFY)/classify $(RESNET)/labels.txt "$(PHOTO)"

firmware: all
	$(BUILD)/nnweld compile examples/firmware/digits.tflite -o $(FIRMWARE) --name reader \
	    --target $(CORE) --optimize memory
	arm-none-eabi-gcc -O2 -mcpu=$(CORE) -mthumb -mfloat-abi=hard -DREADER_HOOK=time_step \
	    --specs=rdimon.specs -nostartfiles -I $(BOARD) -L $(BOARD) -T $(CORE).ld $(BOARD)/board.c \
	    -I $(FIRMWARE) $(FIRMWARE)/*.c examples/firmware/main.c -o $(FIRMWARE)/reader.elf
	$(BOARD)/run $(CORE) $(FIRMWARE)/reader.elf

web: all
	$(BUILD)/nnweld compile $(DIGITS)/digits.onnx -o $(WEB) --name digits --target wasm
	clang --target=wasm32-wasi -msimd128 -O2 -nostartfiles \
	    -Wl,--no-entry,--export-dynamic,--stack-first,--strip-all \
	    -I $(WEB) $(WEB)/*.c examples/web/exports.c -o $(WEB)/digits.wasm
	cp examples/web/index.html examples/web/page.js examples/web/style.css $(WEB)
	python3 -m http.server --bind 127.0.0.1 --directory $(WEB) $(PORT)

tools:
	tests/install-packages
	@$(MAKE) --silent $(VENV)/installed

test: tools $(ACL_SYSROOT)
	cmake -S . -B $(BUILD) -DNNWELD_TESTS=ON $(CMAKE_FLAGS)
	cmake --build $(BUILD) --parallel $(JOBS)
	cd $(BUILD) && ctest --parallel 2 --output-on-failure --no-tests=error
	NNWELD_SEEDS=$(abspath $(SEEDS)) $(PYTEST) tests

# Generated code and the rigs are the same under the sanitizers, so they are not built again.
test-sanitized: export LSAN_OPTIONS = suppressions=$(abspath tests/leaks.supp):print_suppressions=0
test-sanitized:
	NNWELD_SKIP_GENERATED=1 $(MAKE) test BUILD=$(BUILD)/sanitized \
	    CMAKE_FLAGS="-DNNWELD_SANITIZE=ON $(CMAKE_FLAGS)" \
	    PYTEST_FLAGS="--ignore tests/rigs $(PYTEST_FLAGS)"

fuzz: $(SEEDS)
	CC=clang cmake -S . -B $(FUZZ) -DNNWELD_SANITIZE=ON -DNNWELD_FUZZ=ON $(CMAKE_FLAGS)
	cmake --build $(FUZZ) --parallel $(JOBS) --target fuzz_models fuzz_inputs
	for target in $(FUZZED); do \
	    tests/fuzz/run $(FUZZ) $(SEEDS) $$target -max_total_time=$(SECONDS) \
	        -entropic_scale_per_exec_time=1 || exit; done

# The same fuzzers on the library that test-sanitized has built, which gives them no coverage.
fuzz-slice: $(SEEDS)
	cmake -S . -B $(BUILD)/sanitized -DNNWELD_SANITIZE=ON $(CMAKE_FLAGS)
	cmake --build $(BUILD)/sanitized --parallel $(JOBS) --target fuzz_models fuzz_inputs
	rm -rf $(BUILD)/sanitized/corpus
	for target in $(FUZZED); do \
	    tests/fuzz/run $(BUILD)/sanitized $(SEEDS) $$target -seed=1 -verbosity=0 \
	        -runs=$$(($$(ls $(SEEDS)/$$target | wc -l) + 3000)) || exit; done

test-targets: tools all
	$(if $(NNWELD_SHARED),,$(error Name the cases, as in: make test-targets NNWELD_SHARED=DIR))
	NNWELD_ALL_TARGETS=1 $(PYTEST) tests/test_machines.py tests/test_cases.py

# The command and the runtime themselves, under an emulator.
test-aarch64: export NNWELD_TRIALS_PERCENT ?= 20
test-aarch64: export NNWELD_CPU_FEATURES = asimd
test-aarch64: tools $(AARCH64)/sysroot/usr/include/cmocka.h
	cmake -S . -B $(AARCH64) --toolchain tests/rigs/aarch64.cmake -DNNWELD_TESTS=ON \
	    -DCMAKE_SYSROOT=$(abspath $(AARCH64)/sysroot) $(CMAKE_FLAGS)
	cmake --build $(AARCH64) --parallel $(JOBS)
	cd $(AARCH64) && ctest --parallel $(JOBS) --output-on-failure --no-tests=error
	$(subst $(BUILD)/nnweld,$(AARCH64)/emulated/nnweld,$(PYTEST)) \
	    tests/test_command_run.py tests/test_cases.py::test_run

test-acl: tools all $(ACL_SYSROOT) $(NETWORKS)
	NNWELD_ALL_ACL=1 NNWELD_NETWORKS=$(NETWORKS) $(PYTEST) tests/test_acl_*.py \
	    tests/test_command_verify.py tests/test_limits.py

test-networks: tools all $(NETWORKS)
	NNWELD_NETWORKS=$(NETWORKS) $(PYTEST) tests/test_cases.py tests/test_opencl.py -k network

test-random: tools all
	NNWELD=$(BUILD)/nnweld PYTHONPATH=tests $(VENV)/bin/python -m random_graphs \
	    --graphs $(GRAPHS) --seed $(SEED)

test-exports: tools all $(BENCH_VENV)/installed
	$(BENCH_VENV)/bin/python -m bench.make_exports $(EXPORTS)
	NNWELD_EXPORTS=$(EXPORTS) $(PYTEST) tests/test_cases.py -k export-
	NNWELD_TORCH_BIN=$(abspath $(BENCH_VENV))/bin $(PYTEST) tests/test_manual.py -k pytorch

bench: tools all $(BENCH_VENV)/installed $(NETWORKS) $(OTHERS) $(BATCHED)
	$(BENCH_VENV)/bin/python -m bench --build $(BUILD) --suite $(SUITES) $(BENCH_FLAGS)

# The examples and the benchmark's driver include generated headers.
lint: tools all
	clang-format --dry-run --Werror $(C_FILES)
	$(BUILD)/nnweld compile $(DIGITS)/digits.onnx -o $(LINT) --name digits
	$(BUILD)/nnweld compile $(DIGITS)/digits.onnx -o $(LINT) --name net
	$(BUILD)/nnweld compile $(DIGITS)/digits.onnx -o $(LINT) --name resnet
	$(BUILD)/nnweld compile examples/streaming/keypad.onnx -o $(LINT)
	$(BUILD)/nnweld compile examples/firmware/digits.tflite -o $(LINT) --name reader
	printf '%s\n' $(filter %.c,$(C_FILES)) | \
	    xargs -P $(JOBS) -n 1 clang-tidy --quiet -p $(BUILD) \
	    --extra-arg=-isystem$(abspath $(LINT)) --extra-arg=-I$(abspath $(BOARD))
	clang-tidy --quiet src/runtime/cpu/table.c -- -Iinclude -Isrc --target=x86_64-linux-gnu \
	    -DNW_KERNEL_TABLE=nw_sse2_kernels -DNW_TABLE_KERNELS=NW_VECTOR_KERNELS \
	    '-DNW_VECTOR_LAYER="kernel/simd/sse2.h"' '-DNW_INTEGER_LAYER="kernel/simd/integer/sse2.h"'
	for core in m4 m55; do \
	    clang-tidy --quiet src/kernel/simd/cortex_$$core.h src/kernel/simd/lean/cortex_$$core.h -- \
	        -xc -Isrc --target=arm-none-eabi \
	        -mcpu=cortex-$$core -mfloat-abi=hard -isystem /usr/include/newlib || exit; done
	clang-tidy --quiet src/kernel/simd/integer/wasm.h -- -xc -Isrc --target=wasm32-wasi -msimd128 \
	    '-DNW_VECTOR_LAYER="kernel/simd/wasm.h"'
	for isa in aarch64 dotprod i8mm; do \
	    clang-tidy --quiet src/kernel/simd/integer/$$isa.h -- -xc -Isrc --target=aarch64-linux-gnu \
	        '-DNW_VECTOR_LAYER="kernel/simd/aarch64.h"' || exit; done
	clang-tidy --quiet src/kernel/simd/integer/armv7.h -- -xc -Isrc --target=arm-linux-gnueabihf \
	    -mfpu=neon-vfpv4 '-DNW_VECTOR_LAYER="kernel/simd/armv7.h"'
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy bench examples python

format: tools
	clang-format -i $(C_FILES)
	$(VENV)/bin/ruff check --fix-only
	$(VENV)/bin/ruff format

docs: tools all
	NNWELD=$(BUILD)/nnweld $(VENV)/bin/python tests/test_operator_lists.py

# The Python environments and the exported networks stay, as they are slow to make.
clean:
	cmake --build $(BUILD) --target clean
	rm -rf $(DEMO) $(CLASSIFY) $(FIRMWARE) $(WEB) $(LINT)

$(SEEDS):
	$(MAKE) test

$(VENV)/installed: tests/requirements.txt
$(BENCH_VENV)/installed: bench/requirements.txt
$(VENV)/installed $(BENCH_VENV)/installed:
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --requirement $^
	touch $@

$(AARCH64)/sysroot/usr/include/cmocka.h:
	tests/rigs/arm64-sysroot $(AARCH64)/sysroot libc6-dev libcmocka-dev

# It takes Debian. Without it, its tests are skipped, or in CI fail.
$(ACL_SYSROOT): | tools
	-tests/rigs/arm64-sysroot $@.partial libarm-compute-dev pocl-opencl-icd ocl-icd-opencl-dev && \
	    mv $@.partial $@

$(RESNET)/resnet.onnx: examples/classify/export.py | $(BENCH_VENV)/installed
	$(BENCH_VENV)/bin/python $< $(@D)

$(NETWORKS): EXPORTER = bench.make_bench_models
$(BATCHED): EXPORTER = bench.make_bench_models --batch 8
$(OTHERS): EXPORTER = bench.make_other_models
$(NETWORKS) $(BATCHED) $(OTHERS):
	$(MAKE) $(BENCH_VENV)/installed
	$(BENCH_VENV)/bin/python -m $(EXPORTER) $@.partial
	mv $@.partial $@
