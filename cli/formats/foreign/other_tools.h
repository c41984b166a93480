/* Files of the same field that msrstat does not read. */
#ifndef CLI_FORMATS_FOREIGN_OTHER_TOOLS_H
#define CLI_FORMATS_FOREIGN_OTHER_TOOLS_H

/* What a file that begins so looks like, as in "the output of perf report"; or NULL. */
const char *other_tool_of(const char *head);

#endif
