"""Answers that differ from a release's on purpose, because the release's were wrong.

A row is (release, place, reason). The place is what the test prints before a difference's " -> ", and `*` in it
stands for any text. For example:

    ("27728bb", "render preset=amber: pixels", "The graticule hid the trace."),
    ("27728bb", "info: body.settings.preset.implies.amber.*", "The same."),

A row that excuses nothing fails the test. No row applies to stored jobs, which keep their pictures.
"""

HAIRBALL = "It heard the right channel alone, and drew a hairball that left the screen."

CORRECTED_RESULTS = [
    ("27728bb", "render preset=music: *", HAIRBALL),
    ("27728bb", "render preset=voice: *", HAIRBALL),
    ("27728bb", "info: body.settings.preset.implies.music.*", HAIRBALL),
    ("27728bb", "info: body.settings.preset.implies.voice.*", HAIRBALL),
]
