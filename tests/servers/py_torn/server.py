"""Takes orders over HTTP, and saves them all as JSON before each answer."""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler
from socketserver import TCPServer

FIXED = sys.argv[-1] == "fixed"

orders: list[int] = []


def save() -> None:
    with open("orders.new" if FIXED else "orders.json", "w") as file:
        json.dump(orders, file)
    if FIXED:
        os.replace("orders.new", "orders.json")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        order = int(self.path.removeprefix("/"))
        orders.append(order)
        save()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(f"ack {order}\n".encode())


class Server(TCPServer):
    allow_reuse_address = True


Server(("127.0.0.1", 18080), Handler).serve_forever()
