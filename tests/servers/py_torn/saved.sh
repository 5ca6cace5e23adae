#!/bin/sh
# Prints the saved orders, or nothing if the list is not whole.
sed -n 's/^\[\(.*\)\]$/\1/p' orders.json | tr -s ', ' '\n'
