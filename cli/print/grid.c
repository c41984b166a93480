#include "cli/print/grid.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    GAP = 2,
    NARROWEST_HEADING = 6, /* below this, a folded name cannot be read */
    WIDEST_HEADING = 48,
    TIMELINE_SLACK = 1 /* so that a value with one more digit does not move the columns */
};

/* How the grid is printed this time. */
struct layout {
    struct grid *grid;
    const struct terminal *terminal;
    FILE *out;
    size_t *widths; /* by column; 0 for one that is left out */
    size_t blanks;  /* held back, so that no line ends in them */
    size_t used;    /* of the present line, with those blanks */
};

struct grid_cell *grid_cell(struct grid *grid, size_t line, size_t column)
{
    struct grid_line *own = &grid->lines[line];

    while (own->cell_count <= column)
        ARRAY_APPEND(own->cells, own->cell_count);
    return &own->cells[column];
}

static bool widen(size_t *width, const char *text, size_t slack)
{
    const bool grows = terminal_columns(text) > *width;

    *width = grows ? terminal_columns(text) + slack : *width;
    return grows;
}

static void measure(struct grid *grid)
{
    const size_t slack = grid->is_timeline ? TIMELINE_SLACK : 0;
    bool grew = widen(&grid->label_width, grid->title, 0);

    ARRAY_FOR_EACH (const struct grid_line, line, grid->lines, grid->line_count) {
        grew |= widen(&grid->label_width, line->label, 0);
        for (size_t i = 0; i < line->cell_count; i++) {
            grew |= widen(&grid->columns[i].value_width, line->cells[i].value.text, slack);
            grew |= widen(&grid->columns[i].mark_width, line->cells[i].mark, 0);
        }
    }
    grid->lines_under_heading = grew ? 0 : grid->lines_under_heading;
}

/* The bytes of a name that go on one line: as many whole words as fit, or else as many characters. */
static size_t piece_length(const char *name, size_t width)
{
    size_t length = 0, words = 0;

    for (size_t taken = 0; name[length] && taken < width; taken++) {
        for (length++; (name[length] & 0xc0) == 0x80;)
            length++;
        words = strchr("_./,:- ", name[length - 1]) || name[length] == ' ' ? length : words;
    }
    return name[length] && words ? words : length;
}

static size_t longest_word(const char *name)
{
    size_t longest = 0;

    for (size_t length; *name; name += length) {
        length = strcspn(name, "_./,:- ");
        length += name[length] != '\0';
        longest = MAX(longest, text_characters(name, length));
    }
    return longest;
}

enum squeeze {
    AS_THEY_ARE,
    FOLDED_HEADINGS,
    WITHOUT_OPTIONAL
};

/* Returns whether the columns then fit side by side. */
static bool set_widths(struct layout *layout, enum squeeze squeeze)
{
    const struct grid *grid = layout->grid;
    size_t total = 1 + grid->label_width;

    for (size_t i = 0; i < grid->column_count; i++) {
        const struct grid_column *column = &grid->columns[i];
        const size_t name = terminal_columns(column->name),
                     word = MIN(longest_word(column->name), (size_t)3 * NARROWEST_HEADING);
        const size_t heading = MIN(name, squeeze == AS_THEY_ARE ? WIDEST_HEADING : MAX(word, NARROWEST_HEADING));

        layout->widths[i] = MAX(MAX(column->value_width, heading), MIN(terminal_columns(column->unit), WIDEST_HEADING));
        if (squeeze == WITHOUT_OPTIONAL && column->is_optional)
            layout->widths[i] = 0;
        total += layout->widths[i] ? GAP + layout->widths[i] + column->mark_width : 0;
    }
    return !layout->terminal->width || total <= layout->terminal->width;
}

/* The column past the last that fits beside `first`. */
static size_t band_end(const struct layout *layout, size_t first)
{
    const struct grid *grid = layout->grid;
    size_t total = 1 + grid->label_width, end = first;

    for (bool has_one = false; end<grid->column_count; has_one |= layout->widths[end++]> 0) {
        total += layout->widths[end] ? GAP + layout->widths[end] + grid->columns[end].mark_width : 0;
        if (has_one && layout->widths[end] && layout->terminal->width && total > layout->terminal->width)
            break;
    }
    return end;
}

static void skip(struct layout *layout, size_t blanks)
{
    layout->blanks += blanks;
    layout->used += blanks;
}

static void put(struct layout *layout, enum style style, const char *text, size_t width, bool to_the_right)
{
    const size_t length = terminal_columns(text), padding = width > length ? width - length : 0;

    skip(layout, to_the_right ? padding : 0);
    if (*text) {
        fprintf(layout->out, "%*s", (int)layout->blanks, "");
        terminal_print(layout->terminal, style, text, layout->out);
        layout->blanks = 0;
        layout->used += length;
    }
    skip(layout, to_the_right ? 0 : padding);
}

static void end_line(struct layout *layout)
{
    fputc('\n', layout->out);
    layout->blanks = layout->used = 1;
}

static size_t piece_count(const char *name, size_t width)
{
    size_t count = 0;

    for (; width && *name; name += piece_length(name, width))
        count++;
    return count;
}

/* The piece that is `from_last` lines above the name's last; the caller frees it. */
static char *piece_of(const char *name, size_t width, size_t from_last)
{
    const size_t count = piece_count(name, width);

    for (size_t i = from_last + 1; i < count; i++)
        name += piece_length(name, width);
    const size_t length = from_last < count ? piece_length(name, width) : 0, blanks = MIN(strspn(name, " "), length);

    return text_trim(xstrndup(name + blanks, length - blanks));
}

static void print_heading(struct layout *layout, size_t first, size_t end)
{
    const struct grid *grid = layout->grid;
    size_t name_lines = 0, unit_lines = 0;

    for (size_t i = first; i < end; i++) {
        name_lines = MAX(name_lines, piece_count(grid->columns[i].name, layout->widths[i]));
        unit_lines = MAX(unit_lines, piece_count(grid->columns[i].unit, layout->widths[i]));
    }
    end_line(layout);
    for (size_t line = name_lines + unit_lines; line-- > 0; end_line(layout)) {
        const bool of_units = line < unit_lines;

        put(layout, STYLE_HEADING, line == unit_lines ? grid->title : "", grid->label_width, false);
        for (size_t i = first; i < end; i++) {
            if (!layout->widths[i])
                continue;
            char *piece = of_units ? piece_of(grid->columns[i].unit, layout->widths[i], line)
                                   : piece_of(grid->columns[i].name, layout->widths[i], line - unit_lines);

            put(layout, of_units ? STYLE_FAINT : STYLE_HEADING, piece, GAP + layout->widths[i], true);
            skip(layout, grid->columns[i].mark_width);
            free(piece);
        }
    }
}

/* Each code once, and on a line of its own where there is no room. */
static void print_codes(struct layout *layout, const struct grid_line *line, size_t first, size_t end)
{
    const size_t width = layout->terminal->width;
    char *said = xstrdup("");

    for (size_t i = first; i < MIN(end, line->cell_count); i++)
        for (const char *code = layout->widths[i] ? line->cells[i].codes : NULL; code && *code;) {
            const size_t length = strcspn(code, " ");
            char *tag = xasprintf("[%.*s]", (int)length, code), *more = xasprintf("%s%s", said, tag);

            if (!strstr(said, tag) && width && layout->used + 1 + terminal_columns(tag) > width) {
                end_line(layout);
                skip(layout, GAP);
            }
            if (!strstr(said, tag))
                put(layout, STYLE_DOUBT, tag, 1 + terminal_columns(tag), true);
            free(tag);
            free(said);
            said = more;
            code += length + (code[length] == ' ');
        }
    free(said);
}

static void print_line(struct layout *layout, const struct grid_line *line, size_t first, size_t end)
{
    static const struct grid_cell empty = { 0 };
    const struct grid *grid = layout->grid;

    put(layout, line->is_summary ? STYLE_HEADING : STYLE_PLAIN, line->label, grid->label_width, false);
    for (size_t i = first; i < end; i++) {
        const struct grid_cell *cell = i < line->cell_count ? &line->cells[i] : &empty;

        if (!layout->widths[i])
            continue;
        put(layout, cell->style, cell->value.text, GAP + layout->widths[i], true);
        put(layout, cell->style, cell->mark, grid->columns[i].mark_width, false);
    }
    print_codes(layout, line, first, end);
    end_line(layout);
}

static void forget_lines(struct grid *grid)
{
    ARRAY_FOR_EACH (struct grid_line, line, grid->lines, grid->line_count) {
        for (size_t i = 0; i < line->cell_count; i++)
            free(line->cells[i].codes);
        free(line->cells);
        free(line->label);
    }
    grid->line_count = 0;
}

static bool has_essential_column(const struct grid *grid)
{
    for (size_t i = 0; i < grid->column_count; i++)
        if (!grid->columns[i].is_optional)
            return true;
    return false;
}

void grid_print(struct grid *grid, const struct terminal *terminal, FILE *out)
{
    struct layout layout = { grid, terminal, out, xcalloc(grid->column_count, sizeof *layout.widths), 1, 1 };

    measure(grid);
    if (!set_widths(&layout, AS_THEY_ARE) && !set_widths(&layout, FOLDED_HEADINGS) && grid->is_timeline &&
        has_essential_column(grid))
        set_widths(&layout, WITHOUT_OPTIONAL);
    /* A heading that has scrolled away, or that another band has followed, is no use. */
    if (band_end(&layout, 0) < grid->column_count || grid->fitted_width != terminal->width ||
        (terminal->height && grid->lines_under_heading + grid->line_count > MAX(terminal->height, 12) - 4))
        grid->lines_under_heading = 0;
    for (size_t first = 0, end; grid->line_count && first < grid->column_count; first = end) {
        end = band_end(&layout, first);
        if (grid->lines_under_heading == 0)
            print_heading(&layout, first, end);
        for (size_t i = 0; i < grid->line_count; i++) {
            if (grid->lines[i].is_summary && (i == 0 || !grid->lines[i - 1].is_summary))
                end_line(&layout);
            print_line(&layout, &grid->lines[i], first, end);
        }
    }
    for (size_t i = 0; i < grid->column_count; i++)
        grid->has_left_out |= layout.widths[i] == 0;
    grid->lines_under_heading += grid->line_count;
    grid->fitted_width = terminal->width;
    forget_lines(grid);
    free(layout.widths);
}

void grid_free(struct grid *grid)
{
    forget_lines(grid);
    for (size_t i = 0; i < grid->column_count; i++) {
        free(grid->columns[i].name);
        free(grid->columns[i].unit);
    }
    free(grid->columns);
    free(grid->lines);
    free(grid->title);
}
