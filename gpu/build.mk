# The engine's share of the build: each level of SIMD for the CPU, and CUDA if there is an nvcc.

SIMD_SOURCES := $(call sources,gpu/host/simd,*.c)
SIMD_LEVELS := baseline $(if $(filter x86_64,$(shell uname -m)),avx2 avx512)
SIMD_avx2 := -mavx2 -mfma
SIMD_avx512 := -mavx512f -mavx512vl -mavx512bw -mavx512dq -mfma -mprefer-vector-width=512

LIBRARY_OBJECTS += $(call objects,$(filter-out $(SIMD_SOURCES) gpu/cuda/%,$(call sources,gpu,*.c)))
$(BUILD)/obj/gpu/%: TUNING = -O3 -fno-math-errno -fno-trapping-math

# Objects in an archive need names of their own, hence the level in each.
define simd_level
LIBRARY_OBJECTS += $(SIMD_SOURCES:%.c=$(BUILD)/obj/%.$(1).o)
$(BUILD)/obj/%.$(1).o: %.c
	@mkdir -p $$(@D)
	$$(COMPILE) -ffp-contract=fast $(SIMD_$(1)) -DSIMD_LEVEL=$(1) -c -o $$@ $$<
endef
$(foreach level,$(SIMD_LEVELS),$(eval $(call simd_level,$(level))))

LIBRARY_OBJECTS += $(call objects,gpu/cuda/absent.c)
