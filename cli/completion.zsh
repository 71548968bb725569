#compdef stridescope
# Zsh completion for stridescope. Commands and options are read from --help.

local -x ARGP_HELP_FMT=rmargin=500
local line help
local -a specs match mbegin mend

if (( CURRENT == 2 )); then
    for line in ${(f)"$($~words[1] --help 2>/dev/null)"}; do
        [[ $line == (#b)'  '([a-z]##)'  '##(*) ]] && specs+=("$match[1]:${match[2]## #}")
    done
    _describe command specs
    return
fi

help=$($~words[1] $words[2] --help 2>/dev/null)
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
*'[--] COMMAND'*) specs+=('(-)1:command:_command_names -e' '*::argument:_normal') ;;
*INPUT...*) specs+=('*:input:_files') ;;
esac
shift words
(( CURRENT-- ))
_arguments -S $specs
