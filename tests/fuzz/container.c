#include "tests/fuzz/fuzz.h"
#include "tests/laws/laws.h"

FUZZ(container_law_broken)
