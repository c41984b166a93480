#include "cli/recipe/pasted.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"
#define TOOLS "wrmsr rdmsr setpci devmem"

/* What the whole file shows about how its lines are to be read. */
struct survey {
    size_t fences;
    size_t prompted, unprompted, commented; /* lines that begin with a register tool */
    bool answered_comment;                  /* a number follows a line such as "# rdmsr 0xc1" */
    bool console_fence;
};

/* The control sequences are CSI, for colours, and OSC, for window titles. */
void clean_pasted_line(char *text)
{
    char *kept = text;

    for (const char *at = text; *at;) {
        if (text_after(at, "\033[")) {
            at += 2 + strspn(at + 2, "0123456789;?");
            at += *at != '\0';
        } else if (text_after(at, "\033]") && strchr(at, '\a')) {
            at = strchr(at, '\a') + 1;
        } else if (text_after(at, "\xc2\xa0")) { /* a no-break space */
            *kept++ = ' ';
            at += 2;
        } else {
            *kept++ = *at++;
        }
    }
    /* A blank after a backslash would undo the continuation. */
    while (kept > text && strchr(BLANKS, kept[-1]))
        kept--;
    *kept = '\0';
}

static char *skip_blanks(char *text)
{
    return text + strspn(text, BLANKS);
}

static bool is_fence(const char *line)
{
    return text_after(line, "```") || text_after(line, "~~~");
}

/* As rdmsr, setpci and devmem print them. */
static bool is_number(const char *line)
{
    const char *digits = text_after(line, "0x") ? line + 2 : line;

    return *digits && digits[strspn(digits, "0123456789abcdefABCDEF")] == '\0';
}

/* What follows "$ ", "% ", "user@host:~$ " or "[root@host ~]# "; NULL if the line has no prompt. */
static char *after_prompt(char *line)
{
    const size_t length = *line == '[' ? strcspn(line, "]") : strcspn(line, BLANKS "$#%");
    char *sign = line + length + (line[length] == ']');

    if (length && (!memchr(line, '@', length) || strcspn(line, "=\"'") < length))
        return NULL;
    if (length)
        sign = skip_blanks(sign);
    if (!*sign || !strchr(length ? "$#%" : "$%", *sign) || (!length && sign[1] && !strchr(BLANKS, sign[1])))
        return NULL;
    return skip_blanks(sign + 1);
}

static bool begins_with_tool(char *line)
{
    if (text_after(line, "sudo "))
        line = skip_blanks(line + 4);
    const size_t length = strcspn(line, BLANKS);
    const char *slash = memrchr(line, '/', length);
    const char *name = slash ? slash + 1 : line;

    return text_has_word_of_length(TOOLS, name, length - (size_t)(name - line));
}

static struct survey survey_lines(char **lines, size_t count)
{
    struct survey survey = { 0 };
    bool after_comment = false;

    for (size_t i = 0; i < count; i++) {
        char *line = skip_blanks(lines[i]);
        char *command = after_prompt(line);

        if (!*line)
            continue;
        survey.fences += is_fence(line);
        survey.console_fence = survey.console_fence || (is_fence(line) && strstr(line, "console"));
        survey.prompted += command && (begins_with_tool(command) || text_after(command, "for "));
        survey.unprompted += begins_with_tool(line);
        survey.answered_comment = survey.answered_comment || (after_comment && is_number(line));
        after_comment = text_after(line, "# ") && begins_with_tool(skip_blanks(line + 1));
        survey.commented += after_comment;
    }
    return survey;
}

struct reader {
    bool fenced;      /* only what is between fences is code */
    bool session;     /* every command has a prompt, so the other lines are output */
    bool root_prompt; /* "# " is a prompt, and no comment */
    bool in_fence, continued;
    size_t passed_over;
};

static struct reader reader_for(struct survey survey)
{
    const bool root_prompt = survey.commented && !survey.unprompted &&
                             (survey.answered_comment || (survey.console_fence && !survey.prompted));

    return (struct reader){ .fenced = survey.fences && survey.fences % 2 == 0,
                            .session = root_prompt || (survey.prompted && !survey.unprompted),
                            .root_prompt = root_prompt };
}

/* The part of a line that is a command; empty if there is none. */
static const char *command_in(struct reader *reader, char *whole)
{
    char *line = skip_blanks(whole);
    char *command = after_prompt(line);

    if (is_fence(line)) {
        reader->in_fence = !reader->in_fence;
        return "";
    }
    if ((reader->session && text_after(line, "> ")) || (reader->root_prompt && text_after(line, "# ")))
        return line + 2;
    if (command)
        return command;
    if (reader->continued || !*line || *line == '#')
        return whole;
    const bool is_prose = reader->fenced && !reader->in_fence && !begins_with_tool(line);

    if (!reader->session && !is_prose)
        return whole;
    reader->passed_over++;
    return "";
}

static char *join_commands(char **lines, size_t count, size_t *passed_over)
{
    struct reader reader = reader_for(survey_lines(lines, count));
    bool after_read = false;
    char *text;
    size_t length;
    FILE *out = xmemstream(&text, &length);

    for (size_t i = 0; i < count; i++) {
        const char *command = command_in(&reader, lines[i]);

        if (after_read && !reader.continued && is_number(command + strspn(command, BLANKS))) {
            reader.passed_over++;
            command = "";
        } else if (*command) {
            after_read = strstr(command, "rdmsr") || strstr(command, "setpci") || strstr(command, "devmem");
        }
        reader.continued = text_ends_with(command, "\\");
        fprintf(out, "%s\n", command);
    }
    fclose(out);
    *passed_over = reader.passed_over;
    return text;
}

char *read_pasted_text(struct lines *lines, struct notes *notes, struct error *err)
{
    char **all = NULL;
    size_t count = 0, passed_over;

    while (lines_next(lines, err)) {
        clean_pasted_line(lines->text);
        *ARRAY_APPEND(all, count) = xstrdup(lines->text);
    }
    char *text = join_commands(all, count, &passed_over);

    if (passed_over)
        notes_add(notes, NOTE_INFO, "pasted-text", "%s: %zu %s taken for printed output or prose, and passed over",
                  lines->name, passed_over, passed_over == 1 ? "line is" : "lines are");
    for (size_t i = 0; i < count; i++)
        free(all[i]);
    free(all);
    return text;
}
