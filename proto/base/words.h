/* Reading the words that a client types, and saying why one is refused. Any thread. */
#ifndef PROTO_BASE_WORDS_H
#define PROTO_BASE_WORDS_H

#include "proto/base/problem.h"

/* A name or a value in lower case, without the spaces around it. One too long to be valid is cut,
 * and ends in "..." so that nothing takes it for the shorter one. */
struct word {
    char text[512];
};

struct word word_from(const char *typed);

/* Splits `text` in place at each `separator`, and drops the spaces around the parts. Returns their
 * number, or -1 if there are more than `most`. */
int word_split(char *text, char separator, char **parts, int most);

/* A finite decimal number, with nothing before or after it. */
bool word_number(const char *text, double *number);

/* The same, if it is whole and from `low` to `high`. */
bool word_whole(const char *text, double low, double high, double *number);

/* How unlike two names are; 0 if they are the same. */
int word_distance(const struct word *typed, const char *name);

/* The largest such distance at which `typed` may well be a mistyped name. */
int word_near_distance(const struct word *typed);

/* Refuses the value of `name` as bad input, and quotes it. `right` completes "it must be", and
 * `typed` is NULL where the name stood alone. Returns false. */
bool word_refuse(struct problem *problem, const char *name, const char *typed, const char *right);

/* The same for a value that holds numbers, where a comma is the likely mistake. */
bool word_refuse_number(struct problem *problem, const char *name, const char *typed,
                        const char *right);

/* Refuses a name that was given before with another value. Returns false. */
bool word_refuse_twice(struct problem *problem, const char *name);

#endif
