#!/bin/sh
# A lock that is left behind stops every later commit.
find data/.git -name '*.lock' -printf '%p is left behind\n' | grep . && exit 1
git -C data fsck --no-progress --no-dangling 2>&1
