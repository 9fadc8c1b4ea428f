# Bash completion for pixelmill. The program's own help supplies the commands, options and filters.

_pixelmill_words() {
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} command=("$1") next commands
    for next in "${COMP_WORDS[@]:1:COMP_CWORD-1}" ""; do
        commands=$("${command[@]}" --help | sed -En '/^(Subcommands|SUBCOMMANDS)/,$ s/^  ([a-z]+) .*/\1/p')
        [[ -n $next && $'\n'$commands$'\n' == *$'\n'"$next"$'\n'* ]] && command+=("$next")
    done

    if [[ $word == -* ]]; then
        "${command[@]}" --help | grep -oE -- '--[a-z][a-z-]+' | sort -u
    elif [[ $before == @(-f|--filter|filters|check) ]]; then
        "$1" filters | sed -En 's/^([a-z]+)  .*/\1/p'
    else
        echo "$commands"
    fi
}

_pixelmill() {
    if [[ ${2-} == @* ]]; then # A preset. COMP_WORDS has its at sign as a word of its own.
        mapfile -t COMPREPLY < <(compgen -P @ -f -X '!*.chain' -- "${2#@}")
        return
    fi
    mapfile -t COMPREPLY < <(compgen -W "$(_pixelmill_words "$1")" -- "${COMP_WORDS[COMP_CWORD]}")
}

complete -o default -F _pixelmill pixelmill
