# The engine's share of the build.
LIBRARY_OBJECTS += $(call objects,$(call sources,gpu,*.c))
