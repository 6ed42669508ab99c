/* Prints the tables of docs/settings.md. */
#include "proto/settings/motion.h"
#include "proto/settings/presets.h"
#include "proto/settings/row.h"

#include <stdio.h>

int main(void)
{
    puts("\n## Presets\n\n| preset | sets |\n| --- | --- |");
    const struct row *presets = &ROWS[ROW_preset];
    for (int i = 1; row_choice(presets, i).text[0]; i++) {
        struct word name = row_choice(presets, i);
        printf("| `%s` | `%s` |\n", name.text, preset_values(name.text));
    }

    puts("\n## All settings\n\n| name | default | values | effect |\n| --- | --- | --- | --- |");
    for (const struct row *row = ROWS; row < ROWS + ROW_COUNT; row++)
        printf("| `%s` | `%s` | %s%s | %s |\n", row->name, row->standard, row_range(row).text,
               row_motion_words(row), row->help);
    return 0;
}
