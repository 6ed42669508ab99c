// NOLINTBEGIN(misc-no-recursion): a tree is a few levels deep.
#include "tests/picture/formula/tree.h"

#include "tests/support/bytes.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define PICK(array) (array)[lrand48() % COUNT(array)]

/* clang-format off */
enum kind {
    CHOOSE, OR, AND, EQUAL, UNEQUAL, LESS, MORE, AT_MOST, AT_LEAST, PLUS, MINUS, TIMES, OVER, MODULO,
    NEGATIVE, NOT, ABS, SIGN, MIN, MAX, CLAMP, MIX, STEP, SMOOTHSTEP, FLOOR, FRACT, SQRT, HYPOT,
    WAVE, DATA,
    POWER, POW, EXP, LOG, SIN, COS, TAN, ATAN2, /* not exact */
    LAST_R, LAST_G, LAST_B,
    NUMBER, NAME, ASSIGNMENT, REPEAT,
};

enum { ATOM = 10 }; /* binds tightest */

static const struct {
    const char *text;
    int operands, precedence;
} KINDS[] = {
    {"?", 3, 0}, {"||", 2, 1}, {"&&", 2, 2}, {"==", 2, 3}, {"!=", 2, 3}, {"<", 2, 4}, {">", 2, 4},
    {"<=", 2, 4}, {">=", 2, 4}, {"+", 2, 5}, {"-", 2, 5}, {"*", 2, 6}, {"/", 2, 6}, {"%", 2, 6},
    {"-", 1, 7}, {"!", 1, 7}, {"abs", 1, ATOM}, {"sign", 1, ATOM}, {"min", 2, ATOM},
    {"max", 2, ATOM}, {"clamp", 3, ATOM}, {"mix", 3, ATOM}, {"step", 2, ATOM},
    {"smoothstep", 3, ATOM}, {"floor", 1, ATOM}, {"fract", 1, ATOM}, {"sqrt", 1, ATOM},
    {"hypot", 2, ATOM}, {"wave", 1, ATOM}, {"data", 1, ATOM}, {"^", 2, 8}, {"pow", 2, ATOM},
    {"exp", 1, ATOM}, {"log", 1, ATOM}, {"sin", 1, ATOM}, {"cos", 1, ATOM}, {"tan", 1, ATOM},
    {"atan2", 2, ATOM}, {"last_r", 2, ATOM}, {"last_g", 2, ATOM}, {"last_b", 2, ATOM},
    {"", 0, ATOM}, {"", 0, ATOM},
};

enum name { X, Y, PX, PY, T, FRAME, WIDTH, HEIGHT, DATA_COUNT, PI, U, V, W, R, G, B, A, NAME_COUNT };
static const char *const NAMES[NAME_COUNT] = {
    "x", "y", "px", "py", "t", "frame", "width", "height", "count", "pi", "u", "v_2", "W",
    "r", "g", "b", "a",
};
/* clang-format on */

/* An expression, or a statement and those after it. */
struct tree {
    enum kind kind;
    double number; /* also the count of a repeat */
    enum name name;
    struct tree *operands[3], *next;
};

struct grower {
    bool is_exact, reads_last_frame;
    int names_set;
};

static struct tree *make(struct tree tree)
{
    return memcpy(lasting_alloc(sizeof tree), &tree, sizeof tree);
}

static struct tree *grow_leaf(const struct grower *grower)
{
    static const double ODD[] = {0, 0, 1, 2, 3, 0.5, 1e9, 4294967296, 1e30, 1e300};
    static const enum name USUAL[] = {X, Y, X, Y, X, Y, PX, PY, T};
    double choice = drand48();
    if (choice < 0.25)
        return make((struct tree){NUMBER, .number = choice < 0.08 ? PICK(ODD) : 3 * drand48()});
    if (choice < 0.6 && grower->names_set > U)
        return make((struct tree){NAME, .name = U + lrand48() % (grower->names_set - U)});
    return make((struct tree){NAME, .name = choice < 0.9 ? PICK(USUAL) : lrand48() % U});
}

static struct tree *grow(const struct grower *grower, int depth)
{
    static const enum kind USUAL[] = {PLUS, MINUS, TIMES, OVER};
    if (depth == 0 || drand48() < 0.1)
        return grow_leaf(grower);
    struct tree tree = {.kind = lrand48() % (grower->is_exact ? POWER : LAST_R)};
    double choice = drand48();
    if (choice < 0.3)
        tree.kind = PICK(USUAL);
    else if (choice < 0.4 && grower->reads_last_frame)
        tree.kind = LAST_R + lrand48() % 3;
    for (int i = 0; i < KINDS[tree.kind].operands; i++)
        tree.operands[i] = grow(grower, depth - 1);
    return make(tree);
}

static struct tree *grow_repeat(const struct grower *grower, int depth)
{
    struct tree *body = make((struct tree){ASSIGNMENT, .name = U + lrand48() % 3});
    body->operands[0] = grow(grower, 2);
    body->next = depth > 0 && drand48() < 0.5 ? grow_repeat(grower, depth - 1) : NULL;
    return make((struct tree){REPEAT, .number = (double)(lrand48() % 4), .operands = {body}});
}

/* Sets each name in turn. A fraction keeps most results from being held to 0 or 1. */
const struct tree *tree_random(bool is_exact, bool reads_last_frame)
{
    struct grower grower = {is_exact, reads_last_frame, U};
    struct tree *first = NULL, **end = &first;
    for (int count = drand48() < 0.3 ? NAME_COUNT : A; grower.names_set < count;) {
        struct tree *value = grow(&grower, 3);
        if (grower.names_set >= R && drand48() < 0.8) {
            struct tree *factor = make((struct tree){NUMBER, .number = 1 + 4 * drand48()});
            value = make((struct tree){TIMES, .operands = {value, factor}});
            value = make((struct tree){FRACT, .operands = {value}});
        }
        *end = make((struct tree){ASSIGNMENT, .name = grower.names_set++, .operands = {value}});
        end = &(*end)->next;
        if (grower.names_set == R) {
            *end = grow_repeat(&grower, 2);
            end = &(*end)->next;
        }
    }
    return first;
}

/* With no more parentheses than precedence asks for. */
static void print_expression(FILE *out, const struct tree *tree, int least)
{
    struct tree *const *operands = tree->operands;
    const char *text = KINDS[tree->kind].text;
    int own = KINDS[tree->kind].precedence;
    fputs(own < least ? "(" : "", out);
    if (tree->kind == NUMBER) {
        fprintf(out, "%.17g", tree->number);
    } else if (tree->kind == NAME) {
        fputs(NAMES[tree->name], out);
    } else if (own == ATOM) {
        for (int i = 0; i < KINDS[tree->kind].operands; i++) {
            fprintf(out, "%s%s", i ? "" : text, i ? ", " : "(");
            print_expression(out, operands[i], 0);
        }
        fputs(")", out);
    } else if (KINDS[tree->kind].operands == 1) {
        fputs(text, out);
        print_expression(out, operands[0], own);
    } else {
        bool leans_right = tree->kind == CHOOSE || tree->kind == POWER;
        print_expression(out, operands[0], own + leans_right);
        fprintf(out, " %s ", text);
        print_expression(out, operands[1], tree->kind == POWER ? own - 1 : own + !leans_right);
        if (tree->kind == CHOOSE) {
            fputs(" : ", out);
            print_expression(out, operands[2], own);
        }
    }
    fputs(own < least ? ")" : "", out);
}

static void print_statements(FILE *out, const struct tree *tree)
{
    for (; tree; tree = tree->next)
        if (tree->kind == REPEAT) {
            fprintf(out, "repeat %g { ", tree->number);
            print_statements(out, tree->operands[0]);
            fputs("}\n", out);
        } else {
            fprintf(out, "%s = ", NAMES[tree->name]);
            print_expression(out, tree->operands[0], 0);
            fputs(tree->name % 2 ? "; " : "\n", out);
        }
}

const char *tree_text(const struct tree *tree)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    print_statements(out, tree);
    fclose(out);
    const char *lasting = lasting_text("%s", text);
    free(text);
    return lasting;
}

struct walk {
    struct surroundings at;
    double names[NAME_COUNT];
    bool is_open; /* it has met a value that the language leaves open */
};

/* A double rounded to float is float's own sum, product, quotient or root. */
static double rounded(struct walk *walk, double value)
{
    walk->is_open |= value != 0 && fabs(value) < (walk->at.is_double ? DBL_MIN : FLT_MIN);
    return walk->at.is_double ? value : (float)value;
}

/* A relative error of a few roundings. */
static double jitter(struct walk *walk)
{
    if (walk->at.jitter == JITTER_NONE)
        return 0;
    double share = walk->at.jitter == JITTER_UP     ? 1
                   : walk->at.jitter == JITTER_DOWN ? -1
                                                    : 2 * drand48() - 1;
    return 8 * share * (walk->at.is_double ? DBL_EPSILON : FLT_EPSILON);
}

static double jittered(struct walk *walk, double value)
{
    return value * (1 + jitter(walk));
}

static double of_angle(struct walk *walk, double (*function)(double), double angle)
{
    walk->is_open |= isfinite(angle) && fabs(angle) > 1e8;
    double error = jitter(walk) * (walk->at.is_double ? fabs(angle) : fmin(fabs(angle), 1));
    return jittered(walk, function(angle + error));
}

static double exponential(struct walk *walk, double power)
{
    walk->is_open |= fabs(fabs(power) - (walk->at.is_double ? 709 : 88)) <= 1;
    return jittered(walk, exp(power));
}

static double look_up_wave(struct walk *walk, double share)
{
    int last = walk->at.wave_count - 1;
    if (isnan(share) || share < 0 || share > 1)
        return 0;
    double place = rounded(walk, share * last), from = walk->at.wave[(int)place];
    double rise = place < last ? rounded(walk, walk->at.wave[(int)place + 1] - from) : 0;
    return from + rounded(walk, rise * (place - floor(place)));
}

static double look_up_last(const struct surroundings *at, int channel, double px, double py)
{
    if (isnan(px + py) || px < 0 || py < 0 || px >= at->width || py >= at->height)
        return 0;
    return at->last[(int)py * at->width + (int)px][channel];
}

static double clamped(double value, double low, double high)
{
    value = value < low ? low : value;
    return high < value ? high : value;
}

#define ROUND(value) rounded(walk, value)

static double walk_expression(struct walk *walk, const struct tree *tree);

static double work_out(struct walk *walk, const struct tree *tree)
{
    double operands[3] = {0};
    for (int i = 0; i < KINDS[tree->kind].operands; i++)
        operands[i] = walk_expression(walk, tree->operands[i]);
    double a = operands[0], b = operands[1], c = operands[2];
    /* clang-format off */
    switch (tree->kind) {
    case CHOOSE: return a != 0 ? b : c;
    case OR: return a != 0 || b != 0;
    case AND: return a != 0 && b != 0;
    case EQUAL: return a == b;
    case UNEQUAL: return a != b;
    case LESS: return a < b;
    case MORE: return a > b;
    case AT_MOST: return a <= b;
    case AT_LEAST: return a >= b;
    case PLUS: return a + b;
    case MINUS: return a - b;
    case TIMES: return a * b;
    case OVER: return a / b;
    case MODULO: return a - ROUND(b * floor(ROUND(a / b)));
    case NEGATIVE: return -a;
    case NOT: return a == 0;
    case ABS: return fabs(a);
    case SIGN: return (a > 0) - (a < 0);
    case MIN: return b < a ? b : a;
    case MAX: return a < b ? b : a;
    case CLAMP: return clamped(a, b, c);
    case MIX: return ROUND(a * ROUND(1 - c)) + ROUND(b * c);
    case STEP: return !(b < a);
    case SMOOTHSTEP:
        c = clamped(ROUND(ROUND(c - a) / ROUND(b - a)), 0, 1);
        return ROUND(c * c) * ROUND(3 - 2 * c);
    case FLOOR: return floor(a);
    case FRACT: return a - floor(a);
    case SQRT: return sqrt(a);
    case HYPOT: return sqrt(ROUND(ROUND(a * a) + ROUND(b * b)));
    case WAVE: return look_up_wave(walk, a);
    case DATA: return isnan(a) || a < 0 || a >= walk->at.data_count ? 0 : walk->at.data[(int)a];
    case POWER: case POW: return jittered(walk, pow(a, b));
    case EXP: return exponential(walk, a);
    case LOG: return jittered(walk, log(a));
    case SIN: return of_angle(walk, sin, a);
    case COS: return of_angle(walk, cos, a);
    case TAN: return of_angle(walk, tan, a);
    case ATAN2: return jittered(walk, atan2(a, b));
    case NUMBER: return tree->number;
    case NAME: return walk->names[tree->name];
    default: return look_up_last(&walk->at, (int)tree->kind - LAST_R, a, b);
    }
    /* clang-format on */
}

static double walk_expression(struct walk *walk, const struct tree *tree)
{
    return ROUND(work_out(walk, tree));
}

static void walk_statements(struct walk *walk, const struct tree *tree)
{
    for (; tree; tree = tree->next)
        if (tree->kind == ASSIGNMENT)
            walk->names[tree->name] = walk_expression(walk, tree->operands[0]);
        else
            for (int round = 0; round < tree->number; round++)
                walk_statements(walk, tree->operands[0]);
}

bool tree_walk(const struct tree *tree, struct surroundings at, double results[4])
{
    double half_side = fmin(at.width, at.height) / 2;
    struct walk walk = {at,
                        {[X] = (at.px + 0.5 - at.width / 2.0) / half_side,
                         [Y] = (at.height / 2.0 - (at.py + 0.5)) / half_side,
                         [PX] = at.px,
                         [PY] = at.py,
                         [T] = at.t,
                         [FRAME] = at.frame,
                         [WIDTH] = at.width,
                         [HEIGHT] = at.height,
                         [DATA_COUNT] = at.data_count,
                         [PI] = M_PI,
                         [A] = 1},
                        false};
    walk_statements(&walk, tree);
    for (int i = 0; i < 4; i++)
        results[i] = walk.names[R + i] > 0 ? fmin(walk.names[R + i], 1) : 0;
    return !walk.is_open;
}
// NOLINTEND(misc-no-recursion)
