/* A formula's text as tokens, and mistakes that point into it. */
#ifndef PROTO_FORMULA_TOKENS_H
#define PROTO_FORMULA_TOKENS_H

#include "proto/base/problem.h"

enum {
    NAME_MAX_LENGTH = 63
};

enum token_kind {
    TOKEN_END,
    TOKEN_NUMBER,
    TOKEN_NAME,
    TOKEN_SIGN, /* an operator or a mark, such as <= or ( */
};

struct token {
    enum token_kind kind;
    const char *text; /* within the source */
    int length;
    bool after_space, starts_line;
    double number;
    int meaning; /* for the parser to remember, since it reads a repeat's tokens again; -1 at first
                  */
};

struct source {
    const char *text;
    const char *field; /* to blame */
    struct problem *problem;
};

/* The last token is TOKEN_END. The caller frees them. */
struct token *tokens_read(const struct source *source);

bool token_is(const struct token *token, const char *text);

/* Refuses the source as bad input, and gives the line and column of `place`. Returns false. */
__attribute__((format(printf, 3, 4))) bool
source_refuse(const struct source *source, const char *place, const char *format, ...);

/* The text without a byte order mark. */
const char *source_start(const char *text);

#define LOST_PLUS "if a + stood there, the URL turned it into a space: write it as %%2B"

#endif
