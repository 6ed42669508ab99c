#include "tests/fuzz/fuzz.h"
#include "tests/laws/laws.h"

FUZZ(framing_law_broken)
