#include "tests/fuzz/fuzz.h"
#include "tests/laws/laws.h"

FUZZ(range_law_broken)
