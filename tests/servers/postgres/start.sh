#!/bin/sh
# Becomes PostgreSQL on a copy of the cluster, so that the check reads only files of this execution.
set -e
rm -rf "$BUILD/cluster.copy"
cp -a "$BUILD/cluster" "$BUILD/cluster.copy"
exec ../postgres-tool.sh postgres -D "$BUILD/cluster.copy"
