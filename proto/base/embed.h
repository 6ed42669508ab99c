/* Text files that are built into the program. The Makefile knows which object holds which. */
#ifndef PROTO_BASE_EMBED_H
#define PROTO_BASE_EMBED_H

/* Defines the array `symbol` from lines of assembly, and ends it with a zero byte. */
#define EMBED(symbol, lines)                                                                       \
    __asm__(".pushsection .rodata\n.globl " #symbol "\n.hidden " #symbol "\n" #symbol ":\n" lines  \
            "\n.byte 0\n.popsection");                                                             \
    extern const char symbol[] /* NOLINT(bugprone-macro-parentheses): a declaration */

#endif
