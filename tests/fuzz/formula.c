#include "tests/fuzz/fuzz.h"
#include "tests/laws/laws.h"

FUZZ(formula_law_broken)
