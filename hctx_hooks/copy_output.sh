#!/bin/sh
# copy_output.sh FOLDER LEAST MOST: copies the file that descriptor 3 writes to, if its size is between those.
# Claude Code's shell runs this after a failure: see cut_failures.py.
output=/proc/$$/fd/3
[ -f $output ] && size=$(wc -c <$output) && [ "$size" -gt "$2" ] && [ "$size" -lt "$3" ] || exit 0
umask 077
cat $output >"$1/$$"
