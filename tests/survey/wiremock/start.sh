#!/bin/sh
exec small-java.sh -jar "$PACKAGE"/build/*.jar --bind-address 127.0.0.1 --port 18080 --disable-banner
