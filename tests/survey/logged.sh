#!/bin/sh
# Prints the ID of each page that the access logs have.
find logs -type f -exec sed -n 's|.*"GET /\([0-9]\)\.txt .*|\1|p' {} +
