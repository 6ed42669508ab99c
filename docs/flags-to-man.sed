# Turns the flags in the output of `phosphord --help` into paragraphs of the man page.
s/-/\\-/g
s/^  (\\-\\-[^ ]+)(.*)/.TP\n\\fB\1\\fI\2\\fR/p
s/^      /\\\&/p
