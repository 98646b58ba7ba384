
function __wield_suggest
    set -l typed (commandline -ct)
    set -l words (commandline -opc) "$typed"
    wield suggest -- $words[2..-1] 2>/dev/null
end
complete -c wield -n '__fish_wield_using_subcommand run show repair forget' -f -a '(__wield_suggest)'
