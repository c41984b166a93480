#include "base/host.h"
#include "base/text.h"
#include "base/title.h"
#include "cli/commands/help.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <string.h>
#include <sys/auxv.h>

static void print_line(const char *label, const char *text)
{
    fputs(label, stderr);
    text_print_safe(stderr, text);
    fputc('\n', stderr);
}

static void print_error(const struct error *err)
{
    print_line("msrstat: ", err->cause);
    if (err->later[0])
        print_line("  also: ", err->later);
    if (err->remedy[0])
        print_line("  ", err->remedy);
}

/* A register device that took a closed standard stream's number would have messages written into it. The workload
 * still finds the stream closed. */
static bool occupy_closed_streams(struct error *err)
{
    struct pollfd streams[] = { { .fd = 0 }, { .fd = 1 }, { .fd = 2 } };

    if (poll(streams, 3, 0) < 0)
        return error_set(err, REMEDY("raise the limit on open files (ulimit -n)"),
                         "cannot look at the standard streams: %s", strerror(errno));
    for (int stream = 0; stream <= 2; stream++)
        if (streams[stream].revents & POLLNVAL && open("/", O_PATH | O_CLOEXEC) != stream)
            return error_set(err, REMEDY("redirect it to /dev/null instead"), "standard stream %d is closed", stream);
    return true;
}

static bool start(const struct command *command, struct error *err)
{
    if (getauxval(AT_SECURE))
        return error_set(err, REMEDY("remove that privilege from the file, and use sudo or msr-safe"),
                         "refusing to run setuid, setgid or with file capabilities: any user could become root");
    if (command->follows_start)
        host_keep_machine();
    if (!occupy_closed_streams(err) || !host_start(err))
        return false;
    json_object_seed((size_t)host_now_ns()); /* or Jansson opens /dev/urandom */
    return true;
}

static int run(const struct command *command, int argc, char **argv, struct error *err)
{
    struct arguments arguments;
    int status = command->wraps_workload ? STATUS_RUN_FAILED : STATUS_TROUBLE;

    if (arguments_parse(&arguments, command, argc, argv, err)) {
        if (arguments_have(&arguments, OPT_HELP)) {
            help_print_command(stdout, command);
            status = STATUS_OK;
        } else if (start(command, err)) {
            status = command->run(&arguments, err);
        }
    }
    arguments_free(&arguments);
    return status;
}

static int dispatch(int argc, char **argv, struct error *err)
{
    if (argc < 2) {
        help_print_overview(stderr);
        return STATUS_TROUBLE;
    }
    if (text_equal(argv[1], "--version")) {
        help_print_version(stdout);
        return STATUS_OK;
    }
    const bool help = text_equal(argv[1], "help") || text_equal(argv[1], "--help") || text_equal(argv[1], "-h");

    if (help && argc == 2) {
        help_print_overview(stdout);
        return STATUS_OK;
    }
    const struct command *command = command_find(argv[help ? 2 : 1], err);

    if (!command)
        return STATUS_TROUBLE;
    if (!help)
        return run(command, argc - 1, argv + 1, err);
    help_print_command(stdout, command);
    return STATUS_OK;
}

int main(int argc, char **argv)
{
    static char message_buffer[BUFSIZ];
    struct error err = { 0 };

    process_note_arguments(argc, argv);
    setvbuf(stderr, message_buffer, _IOLBF, sizeof message_buffer);
    int status = dispatch(argc, argv, &err);

    if ((fflush(stdout) != 0 || ferror(stdout)) && !error_is_set(&err)) {
        error_record(&err, REMEDY("check where it is redirected to"), "cannot write to standard output: %s",
                     strerror(errno));
        status = STATUS_TROUBLE;
    }
    if (error_is_set(&err))
        print_error(&err);
    return status;
}
