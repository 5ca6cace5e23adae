#!/bin/sh
exec mosquitto -c mosquitto.conf
