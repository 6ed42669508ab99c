#include "tests/fuzz/fuzz.h"
#include "tests/laws/laws.h"

FUZZ(motion_law_broken)
