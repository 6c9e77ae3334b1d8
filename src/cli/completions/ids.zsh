# Task ids, wherever an argument may be one.
_td_ids() {
    local -a ids
    ids=(${(f)"$(td list --ids -n 500 2>/dev/null)"})
    compadd -a ids
    _default
}

