#include "tests/fuzz/fuzz.h"
#include "tests/laws/laws.h"

FUZZ(captions_law_broken)
