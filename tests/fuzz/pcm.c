#include "tests/fuzz/fuzz.h"
#include "tests/laws/laws.h"

FUZZ(pcm_law_broken)
