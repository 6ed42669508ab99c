#include "tests/fuzz/fuzz.h"
#include "tests/laws/laws.h"

FUZZ(message_law_broken)
