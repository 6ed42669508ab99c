# The engine's share of the build: each level of SIMD for the CPU, and CUDA if there is an nvcc.

SIMD_SOURCES := $(call sources,gpu/cpu/simd,*.c)
SIMD_LEVELS := baseline $(if $(filter x86_64,$(shell uname -m)),avx2 avx512)
# The kernels see finite numbers alone, and saying so turns clamp() into two instructions.
SIMD_MATHS := -ffp-contract=fast -ffinite-math-only -fno-signed-zeros
# Formulas see any number, and both back ends round each of their steps alike.
$(BUILD)/obj/gpu/cpu/simd/formula.%: SIMD_MATHS := -ffp-contract=off
$(BUILD)/obj/gpu/painters/formula/%: CUDA_MATHS := -fmad=false
$(BUILD)/obj/gpu/cpu/simd/yuv.%.o: SIMD_MATHS := -ffp-contract=off
SIMD_avx2 := -mavx2 -mfma
SIMD_avx512 := -mavx512f -mavx512vl -mavx512bw -mavx512dq -mfma -mprefer-vector-width=512

# Without nvcc, these take the place of the .cu files.
STAND_INS := $(call sources,gpu,absent.c)

LIBRARY_OBJECTS += $(call objects,$(filter-out $(SIMD_SOURCES) $(STAND_INS),$(call sources,gpu,*.c)))
$(BUILD)/obj/gpu/%: TUNING = -O3 -fno-math-errno -fno-trapping-math

# Objects in an archive need names of their own, hence the level in each.
define simd_level
LIBRARY_OBJECTS += $(SIMD_SOURCES:%.c=$(BUILD)/obj/%.$(1).o)
$(BUILD)/obj/%.$(1).o: %.c
	@echo "  CC   $$< ($(1))"
	mkdir -p $$(@D)
	$$(COMPILE) $$(SIMD_MATHS) $(SIMD_$(1)) -DSIMD_LEVEL=$(1) -c -o $$@ $$<
endef
$(foreach level,$(SIMD_LEVELS),$(eval $(call simd_level,$(level))))

ifeq ($(NVCC),)
LIBRARY_OBJECTS += $(call objects,$(STAND_INS))
$(call objects,$(STAND_INS)): | without-cuda
.PHONY: without-cuda
without-cuda:
	@echo "There is no nvcc, so this build draws on the CPU alone."
else
LIBRARY_OBJECTS += $(call objects,$(call sources,gpu,*.cu))

# The default is code for every family that this nvcc knows, and PTX for the newest and the oldest:
# the driver compiles that for later GPUs, and for those that run no family's code, such as Jetson
# Orin. `native` or a name such as sm_90 builds several times faster.
CUDA_ARCH ?= all-major
CUDA_KNOWN = $(shell $(NVCC) --list-gpu-code | sed 's/sm_//' | sort -n)
CUDA_FAMILIES = $(sort $(firstword $(CUDA_KNOWN)) $(filter %0,$(CUDA_KNOWN)))
CUDA_PTX = $(firstword $(CUDA_KNOWN)) $(lastword $(filter %0,$(CUDA_KNOWN)))
CUDA_ALL_MAJOR = $(foreach n,$(CUDA_FAMILIES),-gencode arch=compute_$(n),code=sm_$(n)) \
	$(foreach n,$(CUDA_PTX),-gencode arch=compute_$(n),code=compute_$(n))
CUDA_TARGETS = $(if $(filter all-major,$(CUDA_ARCH)),$(CUDA_ALL_MAJOR),-arch=$(CUDA_ARCH))

# With _GNU_SOURCE, glibc 2.43 declares an rsqrt() that clashes with CUDA's.
NVCC_OPTIONS = -std=c++17 -O3 -lineinfo -I. $(CUDA_TARGETS) -ftz=true $(CUDA_MATHS) \
	-U_GNU_SOURCE -D_DEFAULT_SOURCE -Wno-deprecated-gpu-targets -Xcompiler -Wall,-Wextra \
	$(if $(CI),-Werror all-warnings -Xcompiler -Werror)

# The runtime is linked statically, so that phosphord starts on a machine without a driver.
CUDA_ROOT := $(dir $(realpath $(shell command -v $(NVCC))))..
CUDA_LIBS := -L$(CUDA_ROOT)/lib64 -L$(CUDA_ROOT)/lib -lcudart_static -lstdc++ -ldl -lrt

$(BUILD)/obj/%.cu.o: %.cu
	@echo "  NVCC $<"
	mkdir -p $(@D)
	$(NVCC) $(NVCC_OPTIONS) -MMD -MP -c -o $@ $< || { echo "If this nvcc cannot build for" \
	    "this system, 'make NVCC=' builds a phosphord that draws on the CPU alone." >&2; exit 1; }

# An older clang cannot read these toolkits, and 19 still includes a header that CUDA 13 dropped.
# Headers other than .cuh are judged as C.
lint: $(addprefix tidy/,$(call sources,gpu,*.cu))
tidy/%.cu: $(BUILD)/tidy/texture_fetch_functions.h
	clang-tidy-19 --quiet --config-file=gpu/cuda/.clang-tidy --header-filter='\.cuh' $*.cu -- \
	    -std=c++17 -I. -idirafter $(<D) \
	    --cuda-path=$(CUDA_ROOT) --cuda-host-only -nocudalib -Wno-unknown-cuda-version \
	    -fno-caret-diagnostics

$(BUILD)/tidy/texture_fetch_functions.h:
	install -Dm644 /dev/null $@
endif
