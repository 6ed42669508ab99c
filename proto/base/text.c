#include "proto/base/text.h"

#include <stdio.h>
#include <string.h>
#include <unictype.h>
#include <unistr.h>

void text_clean(char *text)
{
    for (size_t left = strlen(text); left > 0;) {
        ucs4_t character;
        int size = u8_mbtoucr(&character, (const uint8_t *)text, left);
        if (size < 0 || uc_is_cntrl(character)) {
            *text = '?';
            size = 1;
        }
        text += size;
        left -= size;
    }
}

void text_format(char *text, size_t size, const char *format, va_list arguments)
{
    vsnprintf(text, size, format, arguments);
    text_clean(text);
}
