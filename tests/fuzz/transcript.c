#include "tests/fuzz/fuzz.h"
#include "tests/laws/laws.h"

FUZZ(transcript_law_broken)
