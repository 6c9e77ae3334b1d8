complete -c td -n 'not __fish_use_subcommand' -a '(td list --ids -n 500 2>/dev/null)'
