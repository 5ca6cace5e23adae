#!/bin/sh
exec nats-server --addr 127.0.0.1 --port 18080 --jetstream --store_dir data
