#!/bin/sh
# Passes if each file in `data` is as it was BEFORE a run or is AFTER one, and none that both have is gone.
find data -type f -exec cksum {} + | awk '
    function load(text, names,    lines, fields, i) {
        split(text, lines, "\n")
        for (i in lines) {
            split(lines[i], fields, " ")
            names[fields[3]] = whole[lines[i]] = 1
        }
    }
    function fault(text) { print text; status = 1 }
    BEGIN { load(ENVIRON["BEFORE"], before); load(ENVIRON["AFTER"], after) }
    { now[$3] = 1 }
    !($0 in whole) { fault($3 ($3 in before || $3 in after ? " is torn" : " is left behind")) }
    END {
        for (file in before) if (file in after && !(file in now)) fault(file " is lost")
        exit status
    }'
