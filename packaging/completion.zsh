#compdef readscope
# zsh completion for readscope. The build appends a function for each command, which it makes from
# the commands' tables.

# _readscope_group FUNCTION [OPTION...]: offers the caller's $subcommands, or enters one.
_readscope_group() {
    local function=$1 curcontext=$curcontext state line
    local -A opt_args
    shift
    _arguments -C '(- *)'{-h,--help}'[Show help]' "$@" '(-): :->name' '(-)*:: :->inside' && return
    case $state in
    name) _describe -t commands command subcommands ;;
    inside) (($+functions[$function-$words[1]])) && "$function-$words[1]" ;;
    esac
}

_readscope_traced_command() {
    [[ $words[1] == -- ]] && { shift words; ((CURRENT--)) }
    _normal
}
