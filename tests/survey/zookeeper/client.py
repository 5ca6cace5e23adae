#!/usr/bin/python3
"""`put` makes a node for each of two orders, and `list` prints the nodes."""

import logging
import sys

from kazoo.client import KazooClient  # type: ignore[import-not-found]

logging.disable()
client = KazooClient("127.0.0.1:18080")
client.start()
if sys.argv[1] == "put":
    for order in (1, 2):
        client.create(f"/{order}")
        print("ack", order, flush=True)
else:
    print(*client.get_children("/"), sep="\n")
