/*
 * The race of lib.rs in the curfew dialect, with the spec's atomic steps. Define N, the number of
 * adders; LINES, to keep the lines written and check the expectations; LIST, to print outcomes.
 *
 * Three things favour Spin, and change no outcome. The end of the process stops no thread, so the
 * other steps do not depend on it. The hooks are joined in a fixed order. The natural end is left
 * out, since main never ends.
 */

/* Hook N is `old`, and changer N is the remover. */
#define OLD N
#define DONE 1
#define IN_PROGRESS 2

bit begun, interrupt_sent, term_sent;
bit launched[N + 1], registered[N + 1], accepted[N + 1], started[N + 1], dead[N + 1];
byte changer_line[N + 1], main_lines, ended_with;
bit hook_line[N + 1];

#ifdef LINES
#define WRITE(line) line
#else
#define WRITE(line) skip
#endif

inline check_end() {
    for (i : 0 .. N) {
        /* accepted-hook-runs, removed-hook-never-runs, hooks-joined */
        assert(accepted[i] == started[i] && started[i] == dead[i]);
#ifdef LINES
        assert(changer_line[i] != DONE || hook_line[i] == (i != OLD));
        assert(changer_line[i] != IN_PROGRESS || hook_line[i] == (i == OLD));
#endif
    }
#ifdef LIST
    c_code {
        int h;
        printf("outcome");
        for (h = 0; h <= N; h++) printf(" %d %d", now.changer_line[h], now.hook_line[h]);
        printf(" %d %d\n", now.main_lines, now.ended_with);
    }
#endif
    i = 0
}

inline enter(status) {
    if
    :: d_step { !begun -> begun = 1 }
    :: begun -> goto stalled
    fi;
    skip; /* slot 0 */
    skip; /* slot 1 */
    skip; /* take the hooks */
    do
    :: atomic {
            for (i : 0 .. N) { left = left + registered[i] }
            if
            :: left == 0 -> i = 0; break
            :: else
            fi;
            /* Any of those left. */
            i = 0;
            do
            :: registered[i] -> break
            :: left > registered[i] -> left = left - registered[i]; i++
            od;
            assert(!started[i]); /* sequence-runs-once */
            registered[i] = 0; started[i] = 1; i = 0; left = 0
        }
    od;
    do
    :: d_step { i <= N && started[i] == dead[i] -> i++ }
    :: i > N -> break
    od;
    /* Slots 2 to 9, and setting done. */
    for (i : 2 .. 10) { skip }
    atomic { ended_with = status; check_end(); ended_with = 0 }
stalled:
    skip
}

/* Processes 0 to N. */
active [N + 1] proctype changer() {
    byte reply;
end_unstarted:
    launched[_pid];
    skip; /* the security check */
    d_step {
        if
        :: begun -> reply = IN_PROGRESS
        :: else -> reply = DONE; registered[_pid] = (_pid != OLD); accepted[_pid] = (_pid != OLD)
        fi
    }
    d_step { WRITE(changer_line[_pid] = reply); reply = 0 }
    skip; /* leave the block */
    skip /* die */
}

active [N + 1] proctype hook() {
end_unstarted:
    started[_pid - N - 1];
    WRITE(hook_line[_pid - N - 1] = 1); /* after the mark, which the guard stands for */
    skip; /* leave the block */
    dead[_pid - N - 1] = 1
}

active proctype main_thread() {
    byte i, left;
    skip; /* the security check */
    d_step { registered[OLD] = 1; accepted[OLD] = 1 }
    WRITE(main_lines++);
    for (i : 0 .. N) {
        launched[i] = 1;
        WRITE(main_lines++)
    }
    atomic { i = 0; interrupt_sent = 1 }
    WRITE(main_lines++);
    term_sent = 1;
    WRITE(main_lines++);
    skip; /* the security check */
    enter(3)
}

active proctype sigint() {
    byte i, left;
    interrupt_sent;
    enter(130)
}

active proctype sigterm() {
    byte i, left;
    term_sent;
    enter(143)
}
