#include "tests/fuzz/fuzz.h"
#include "tests/laws/laws.h"

FUZZ(settings_law_broken)
