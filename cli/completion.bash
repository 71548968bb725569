# Bash completion for stridescope. Commands, options and their choices are read from --help.

_stridescope_help() {
    ARGP_HELP_FMT=rmargin=500 "${COMP_WORDS[0]/#\~/$HOME}" "$@" --help 2>/dev/null
}

_stridescope_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$cur")
    [[ ${COMPREPLY[0]:-} != *= ]] || compopt -o nospace
}

_stridescope_options() {
    _stridescope_offer "$(sed -nE 's/^ +(-., )?(--[a-z-]+=?).*/\2/p' <<<"$1")"
}

# Fails unless the option $2 takes a value.
_stridescope_value() {
    local kind description
    read -r kind description < <(sed -n "s/^ *$2=//p" <<<"$1") || return 1
    case $kind in
    FILE | PATH) _filedir ;;
    DIR) _filedir -d ;;
    *) [[ $description != *' or '* ]] || _stridescope_offer "$(sed -E 's/\(default\)|,| or / /g' <<<"$description")" ;;
    esac
}

# Prints the index in COMP_WORDS of the traced command, if the cursor has reached it. Bash splits words at = and :.
_stridescope_command_start() {
    local i
    for ((i = 2; i <= COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i - 1]} != -- ]]; then
            [[ ${COMP_WORDS[i]} != [-=:]* && ${COMP_WORDS[i - 1]} != [=:] ]] || continue
            [[ ${COMP_WORDS[i - 1]} != --* || $1 != *" ${COMP_WORDS[i - 1]}="* ]] || continue
        fi
        echo "$i"
        return
    done
    return 1
}

_stridescope() {
    # shellcheck disable=SC2034 # _init_completion sets them all
    local cur prev words cword split help start
    _init_completion -s || return
    if ((cword == 1)); then
        help=$(_stridescope_help)
        if [[ $cur == -* ]]; then
            _stridescope_options "$help"
        else
            _stridescope_offer "$(sed -nE 's/^  ([a-z]+)  .*/\1/p' <<<"$help")"
        fi
        return
    fi
    help=$(_stridescope_help "${words[1]}")
    if [[ $help == *'[--] COMMAND'* ]] && start=$(_stridescope_command_start "$help"); then
        _command_offset "$start"
    elif [[ $prev =~ ^--[a-z-]+$ ]] && _stridescope_value "$help" "$prev"; then
        return
    elif [[ $cur == -* ]]; then
        _stridescope_options "$help"
    elif [[ $help == *INPUT...* ]]; then
        _filedir
    fi
}

complete -F _stridescope stridescope
