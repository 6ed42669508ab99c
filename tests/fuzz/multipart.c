#include "tests/fuzz/fuzz.h"
#include "tests/laws/laws.h"

FUZZ(multipart_law_broken)
