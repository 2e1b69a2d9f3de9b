#!/usr/bin/env bash
# Prints the man page of the program that it is given, from that program's --help.
set -euo pipefail
bluff=$1

escape() {
    sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e 's/…/.../g' -e "s/^[.']/\\\\\&&/"
}

describe() {
    local help
    help=$("$bluff" "$@" --help)
    if [[ $help != Usage:* ]]; then # It lists further commands.
        sed -nE "s/^  ${*:+$* }([a-z][a-z-]*) .*/\1/p" <<<"$help" | while read -r name; do
            describe "$@" "$name"
        done
        return
    fi
    escape <<<"$help" | sed -E -e '/^(Usage|.* Options):$/d' -e '/\\-\\-help /d' -e '/^$/d' \
        -e 's/^  (bluff .*)/.SS "\1"/' -e 's/^  (\\-[^ ]+( \\-[^ ]+)?) +/.TP\n.B \1\n/'
}

cat <<END
.TH BLUFF 1 "" "$("$bluff" --version)"
.SH NAME
bluff \- measure how often language models answer wrongly where they could abstain
.SH SYNOPSIS
.B bluff
.I COMMAND
[\fIOPTION\fR...]
.SH COMMANDS
END
describe
cat <<END
.SH EXIT STATUS
$("$bluff" --help | sed -n 's/^Exit status: //p' | escape)
.SH FILES
Under the installation's prefix,
.I share/doc/bluff
has the manual, and
.I share/bluff/sweeps
has sweeps to start from.
.SH SEE ALSO
.BR mpirun (1),
.BR sbatch (1)
END
