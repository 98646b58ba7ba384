    # COMP_WORDS is split at each "=", so the words are taken from the line.
    local line="${COMP_LINE:0:COMP_POINT}" words word
    read -ra words <<<"$line"
    [[ $line == *[[:space:]] ]] && words+=("")
    COMPREPLY=()
    while read -r word; do
        [[ ${words[${#words[@]} - 1]} == *=* && $COMP_WORDBREAKS == *=* ]] && word="${word#*=}"
        COMPREPLY+=("$word")
    done < <(wield suggest -- "${words[@]:1}" 2>/dev/null)
    if ((${#COMPREPLY[@]})); then
        [[ ${COMPREPLY[0]} == *= ]] && compopt -o nospace 2>/dev/null
        return 0
    fi

