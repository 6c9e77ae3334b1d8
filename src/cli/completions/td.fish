function __td_complete
    set -l word (commandline -ct)
    set -l lines (td completion fish --after -- (commandline -opc)[2..] "$word" 2>/dev/null)
    if test "$lines[1]" = :files
        __fish_complete_path "$word"
    else
        string join \n -- $lines
    end
end
complete -c td -f -k -a '(__td_complete)'
