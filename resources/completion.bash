# Bash completion for loaderscope. Commands, options and their choices come from its own help.
_loaderscope() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} help commands choices
    COMPREPLY=()
    [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]] && return
    help=$("${COMP_WORDS[0]}" --help 2>/dev/null)
    commands=$(sed -n '/^Commands:/,$s/^  \([a-z][a-z]*\) .*/\1/p' <<<"$help")
    if ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]}" <<<"$commands"; then
        help=$("${COMP_WORDS[0]}" "${COMP_WORDS[1]}" --help 2>/dev/null)
    fi
    if [[ $previous =~ ^--[a-z-]+$ ]]; then
        choices=$(sed -n "s/^ .*$previous \([a-z-]*|[a-z|-]*\).*/\1/p" <<<"$help" | tr '|' ' ')
    fi
    if [[ -z ${choices:-} && $word == -* ]]; then
        choices=$(grep -E '^ +-' <<<"$help" | grep -oE -- '--[a-z][a-z-]*' | sort -u)
    elif ((COMP_CWORD == 1)); then
        choices=$commands
    fi
    mapfile -t COMPREPLY < <(compgen -W "${choices:-}" -- "$word")
}
complete -o default -F _loaderscope loaderscope
