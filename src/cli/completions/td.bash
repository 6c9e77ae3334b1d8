_td() {
    local candidate
    COMPREPLY=()
    while IFS=$'\t' read -r candidate _; do
        if [[ $candidate == :files ]]; then compopt -o default; else COMPREPLY+=("$candidate"); fi
    done < <(td completion bash --after -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -F _td td
