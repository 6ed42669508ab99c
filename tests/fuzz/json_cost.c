#include "tests/fuzz/fuzz.h"
#include "tests/laws/laws.h"

FUZZ(json_cost_law_broken)
