#!/bin/sh
# Writes the man page from the program's own help, so that the two cannot differ: manual.sh PATH-TO-MSRSTAT
set -eu
msrstat=$1

cat <<EOF
.TH MSRSTAT 1 "" "$("$msrstat" --version)" "User Commands"
EOF
cat <<'EOF'
.nh
.ad l
.SH NAME
msrstat, msrstat\-sim \- count x86 hardware events by programming the registers directly
.SH SYNOPSIS
.B msrstat
.I COMMAND
.RI [ OPTIONS ]
.SH DESCRIPTION
.B msrstat
pins a workload, programs core and uncore counters through /dev/cpu/*/msr, PCI config space and device memory, and
reports the counts. A number that it prints is right, or it says why it may not be; and every register is left as it
was found. Counting needs root, or msr\-safe.
.PP
.B msrstat\-sim
is the same program on a model of a machine. It needs no privilege, and its counts are made up.
.SH COMMANDS
EOF

for command in $("$msrstat" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'); do
    "$msrstat" "$command" --help | sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e "s/'/\\\\(aq/g" | awk '
        sub(/^usage: /, "") { print ".SS " $0; next }
        /^Options:$/ { part = "options"; next }
        /^Examples:$/ { part = "examples"; print ".PP\nExamples:\n.RS\n.nf"; next }
        /^$/ { if (!part && NR > 2) print ".PP"; next }
        part == "options" && /^ ? ? ? ? ? ?\\-/ {
            sub(/^ +/, "")
            end = index($0 "  ", "  ")
            print ".TP\n.B " substr($0, 1, end - 1)
            $0 = substr($0, end)
        }
        part { sub(/^ +/, "") }
        $0 != "" { print "\\&" $0 }
        END { if (part == "examples") print ".fi\n.RE" }'
done

cat <<'EOF'
.SH GROUPS
.B \-g
takes these.
.B msrstat list groups
says which of them a CPU can give, and with which metrics.
EOF
# Every model lists every group. The third field is the summary, which is in quotes if it has a comma.
"$msrstat" list groups --model genoa --format csv |
    sed -E -e 1d -e 's/^([^,]*),[^,]*,("([^"]*)"|([^,]*)),.*/.TP\n.B \1\n\\\&\3\4/'

cat <<'EOF'
.SH METRICS
.B \-M
takes Intel's and AMD's own metrics, which differ by CPU:
.B msrstat list metrics
shows them. The groups have these:
.PP
EOF
find "$(dirname "$0")/../../arch/metrics/groups" -name '*.txt' -exec sed -n 's/^metric  *\([a-z0-9_]*\).*/\1/p' {} + |
    LC_ALL=C sort -u | sed '$!s/$/,/'

cat <<'EOF'
.SH EXIT STATUS
.B run
exits with the workload's status, or 128+N for signal N; with 126 or 127 if the workload could not be run or found; and
with 125 for a failure of its own, which includes a count that came out invalid. Other commands exit with 0, with 1 for
a finding, and with 2 for trouble.
.SH ENVIRONMENT
.TP
.B MSRSTAT_SIM
The machine that msrstat\-sim models, as in genoa:sockets=2,cores=96.
.TP
.B MSRSTAT_SIM_STATE
A file in which that machine outlasts a command.
.SH FILES
.TP
.I /run/msrstat
Locks, and the journals from which registers are restored.
.SH SEE ALSO
The manual in share/doc/msrstat;
.BR perf\-stat (1),
.BR likwid\-perfctr (1),
.BR msr (4)
EOF
