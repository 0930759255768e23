# shellcheck shell=bash
# bash completion for readscope. The build appends _readscope_command and _readscope_value, which
# it makes from the commands' tables.

# _readscope_offer WORDS TYPED [PREFIX]
_readscope_offer() {
    mapfile -t COMPREPLY < <(compgen -P "${3-}" -W "$1" -- "$2")
}

# With no replies, readline completes file names itself, and quotes them.
_readscope_files() {
    compopt -o default 2>/dev/null
}

# _readscope_offer_value KIND CHOICES TYPED
_readscope_offer_value() {
    local last=${3##*,} pids
    case $1 in
    choice) _readscope_offer "$2" "$3" ;;
    list) _readscope_offer "$2" "$last" "${3%"$last"}" ;;
    path) _readscope_files ;;
    pid)
        pids=(/proc/[0-9]*)
        _readscope_offer "${pids[*]#/proc/}" "$3"
        ;;
    esac
}

# The words from the given one on are the traced command's.
_readscope_traced_command() {
    local typed=${COMP_WORDS[COMP_CWORD]}
    if declare -F _comp_command_offset >/dev/null; then
        _comp_command_offset "$1"
    elif declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif (($1 == COMP_CWORD)) && [[ $typed != */* ]]; then
        mapfile -t COMPREPLY < <(compgen -c -- "$typed")
    else
        _readscope_files
    fi
}

_readscope() {
    local typed=${COMP_WORDS[COMP_CWORD]} path=readscope word i
    local subcommands options runs_command='' kind='' choices='' options_ended=''
    COMPREPLY=()
    _readscope_command "$path"

    for ((i = 1; i < COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        if [[ $word == [=:] ]]; then
            # bash splits words at these, so what follows is still the value.
            kind=${kind:-text}
        elif [[ $kind ]]; then
            kind=''
        elif [[ $subcommands ]]; then
            [[ " $subcommands " == *" $word "* ]] && path+=" $word"
            _readscope_command "$path"
        elif [[ $word == -- && ! $options_ended ]]; then
            options_ended=yes
        elif [[ $word == -?* && ! $options_ended ]]; then
            _readscope_value "$path $word"
        elif [[ $runs_command ]]; then
            _readscope_traced_command "$i"
            return
        fi
    done

    if [[ $kind ]]; then
        _readscope_offer_value "$kind" "$choices" "${typed#=}"
    elif [[ $typed == -* && ! $options_ended ]]; then
        _readscope_offer "$options" "$typed"
    elif [[ $subcommands ]]; then
        _readscope_offer "$subcommands help" "$typed"
    elif [[ $runs_command ]]; then
        _readscope_traced_command "$COMP_CWORD"
    else
        _readscope_files
    fi
}

complete -F _readscope readscope
