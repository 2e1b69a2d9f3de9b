# shellcheck shell=bash
# Completes bluff's commands and options from its --help, and anything else as a file.

_bluff() {
    local word=${COMP_WORDS[COMP_CWORD]} path=() help offers='' i
    help=$("$1" --help 2>/dev/null)
    # The help of a command with no commands under it starts with its usage.
    for ((i = 1; i < COMP_CWORD; i++)); do
        [[ $help == Usage:* ]] && break
        [[ ${COMP_WORDS[i]} =~ ^[a-z-]+$ ]] || return
        path+=("${COMP_WORDS[i]}")
        help=$("$1" "${path[@]}" --help 2>/dev/null)
    done
    if [[ $help != Usage:* ]]; then
        offers=$(sed -nE "s/^  ${path[*]:+${path[*]} }([a-z][a-z-]*) .*/\1/p" <<<"$help")
    elif [[ $word == -* ]]; then
        offers=$(sed -nE 's/^  (-., )?(--[a-z0-9-]+).*/\2/p' <<<"$help")
    fi
    # shellcheck disable=SC2207 # They are plain words, and zsh has no mapfile.
    COMPREPLY=($(compgen -W "$offers" -- "$word"))
}

complete -o default -F _bluff bluff
