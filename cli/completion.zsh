#compdef stridescope
# Zsh completion for stridescope. Commands and options are read from --help.

local -x ARGP_HELP_FMT=rmargin=500
local curcontext=$curcontext state state_descr line help
local -a specs match mbegin mend
local -A opt_args

if (( CURRENT > 2 )); then
    help=$($~words[1] $words[2] --help 2>/dev/null)
    shift words
    (( CURRENT-- ))
else
    help=$($~words[1] --help 2>/dev/null)
    if [[ $PREFIX != -* ]]; then
        for line in ${(f)help}; do
            [[ $line == (#b)'  '([a-z]##)'  '##(*) ]] && specs+=("$match[1]:${match[2]## #}")
        done
        _describe command specs
        return
    fi
fi

for line in ${(f)help}; do
    [[ $line == (#b)' '##(-?', '|)(--[a-z-]##)(=[A-Z]##|)' '##(*) ]] || continue
    local option=$match[2] kind=${match[3]#=} text=$match[4] action=' '
    case $kind in
    FILE | PATH) action=_files ;;
    DIR) action='_files -/' ;;
    *) [[ $text == *' or '* ]] && action="(${text//(\(default\)|,| or )/ })" ;;
    esac
    specs+=("*$option${kind:+=}[${text//[\[\]]/}]${kind:+:$kind:$action}")
done
case $help in
*'[--] COMMAND'*) specs+=('(-)*:::command:->command') ;;
*INPUT...*) specs+=('*:input:_files') ;;
esac
_arguments -C -S $specs && return
[[ $state == command ]] || return
# _arguments may leave the -- among the words of the traced command.
if [[ $words[1] == -- ]] && (( CURRENT > 1 )); then
    shift words
    (( CURRENT-- ))
fi
_normal
