#!/bin/sh
# A JVM that starts at little cost, since each execution starts one.
exec java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -Xmx256m "$@"
