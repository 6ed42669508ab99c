#include "tests/fuzz/fuzz.h"
#include "tests/laws/laws.h"

FUZZ(composition_law_broken)
