#compdef td
_td() {
    local -a lines
    lines=(${(f)"$(td completion zsh --after -- "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
    if [[ $lines[1] == :files ]]; then
        _files
    else
        lines=("${(@)lines//:/\\:}")
        lines=("${(@)lines/$'\t'/:}")
        _describe -V td lines
    fi
}
if [[ $funcstack[1] == _td ]]; then _td "$@"; else compdef _td td; fi
