// Takes orders, and announces each to those who follow /events.
"use strict";

const fs = require("node:fs");
const http = require("node:http");

const fixed = process.argv.at(-1) === "fixed";
const followers = new Set();

function follow(response) {
  response.writeHead(200, { "Content-Type": "text/event-stream" });
  response.write(": following\n\n");
  followers.add(response);
  response.on("close", () => followers.delete(response));
}

function takeOrder(id, response) {
  fs.appendFileSync("store", `${id}\n`);
  for (const follower of followers) follower.write(`data: ${id}\n\n`);
  response.end(`ack ${id}\n`);
}

const server = http.createServer(function route(request, response) {
  if (request.url === "/events") follow(response);
  else takeOrder(request.url.slice(1), response);
});

process.on("SIGTERM", function stop() {
  server.close(() => process.exit(0));
  // Ending only the known followers would miss one whose request is still on its way.
  if (fixed) server.closeAllConnections();
});
server.listen(18080, "127.0.0.1");
