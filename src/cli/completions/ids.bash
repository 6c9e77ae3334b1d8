
# Adds task ids wherever a word is not a flag.
_td_with_ids() {
    _td "$@"
    local word=${COMP_WORDS[COMP_CWORD]} id
    if ((COMP_CWORD > 1)) && [[ $word != -* ]]; then
        while IFS= read -r id; do
            if [[ $id == "$word"* ]]; then COMPREPLY+=("$id"); fi
        done < <(td list --ids -n 500 2>/dev/null | grep -E '^[[:alnum:]._-]+$')
    fi
}
complete -F _td_with_ids -o bashdefault -o default td
