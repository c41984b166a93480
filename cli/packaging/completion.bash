# Bash completion for msrstat. It asks the program itself for commands, options, events, groups and models.

# Splits at blanks only: bash also splits at ':' and '=', which event names hold.
_msrstat_words() {
    local line=${COMP_LINE:0:COMP_POINT}
    read -ra words <<<"$line"
    [[ $line == *[[:blank:]] ]] && words+=("")
}

# Offers the lines of standard input that continue what follows the word's last separator, in any letter case.
_msrstat_offer() {
    local start=${current##*[,=]} kept=${current##*[:=]} name
    kept=${kept%"$start"}
    while IFS= read -r name; do
        [[ ${name,,} == "${start,,}"* ]] && COMPREPLY+=("$kept$name")
    done
}

_msrstat_list() {
    local i machine=()
    for ((i = 2; i < ${#words[@]} - 1; i++)); do
        case ${words[i]} in
        --model | --machine | --events-json) machine+=("${words[i]}" "${words[i + 1]}") ;;
        --model=* | --machine=* | --events-json=*) machine+=("${words[i]}") ;;
        esac
    done
    [[ $1 == models ]] && machine=()
    "$program" list "$1" --names "${machine[@]}" 2>/dev/null
}

_msrstat_help() {
    "$program" "${words[1]}" --help 2>/dev/null
}

_msrstat() {
    local program=$1 words i
    _msrstat_words
    local current=${words[-1]} previous=${words[-2]}
    COMPREPLY=()

    if ((${#words[@]} == 2)); then
        _msrstat_offer < <("$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
        return
    fi
    for ((i = 2; i < ${#words[@]} - 1; i++)); do
        [[ ${words[i]} == -- ]] || continue
        ((i == ${#words[@]} - 2)) && mapfile -t COMPREPLY < <(compgen -c -- "$current")
        return 0
    done
    [[ $current == --*=* ]] && previous=${current%%=*} current=${current#*=}

    case ${words[1]}:$previous:$current in
    *:-e:* | *:--event:*) _msrstat_offer < <(_msrstat_list events) ;;
    *:-g:* | *:--group:*) _msrstat_offer < <(_msrstat_list groups) ;;
    *:-M:* | *:--metrics:*) _msrstat_offer < <(_msrstat_list metrics) ;;
    *:--topdown:*) _msrstat_offer < <(printf '%s\n' auto 1 2 3 4 5 6) ;;
    *:--model:*) _msrstat_offer < <(_msrstat_list models) ;;
    *:--basis:*) _msrstat_offer < <(printf '%s\n' auto count rate) ;;
    *:--format:*) _msrstat_offer < <(_msrstat_help | grep -A1 -e '--format FORMAT' | grep -owE 'text|csv|jsonl?|html|prom|sh|allowlist') ;;
    *:-*:-* | *:[!-]*:-*) _msrstat_offer < <(_msrstat_help | sed -n 's/^ \{2,6\}\(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p') ;;
    list:list:*) _msrstat_offer < <(printf '%s\n' events groups metrics units cpus prefetchers models notes sources) ;;
    explain:[!-]*) _msrstat_offer < <(_msrstat_list events) ;;
    esac
    return 0
}

complete -o default -F _msrstat msrstat msrstat-sim
