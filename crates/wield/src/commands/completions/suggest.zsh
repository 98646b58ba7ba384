    local -a suggested
    suggested=(${(f)"$(wield suggest -- "${(@)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
    if (( $#suggested )); then
        compadd -Q -S '' -- ${(M)suggested:#*=}
        compadd -Q -- ${suggested:#*=}
        return 0
    fi

