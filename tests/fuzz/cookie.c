#include "tests/fuzz/fuzz.h"
#include "tests/laws/laws.h"

FUZZ(cookie_law_broken)
