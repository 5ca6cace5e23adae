#!/bin/sh
grep -q 'Stopping service' || { echo 'It did not stop its applications' && exit 1; }
