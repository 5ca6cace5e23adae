// Takes orders. The first one starts a sidecar, which mirrors the store.
"use strict";

const { spawn } = require("node:child_process");
const fs = require("node:fs");
const http = require("node:http");
const { setTimeout: sleep } = require("node:timers/promises");

const fixed = process.argv.at(-1) === "fixed";
let sidecar;
let started;

async function startSidecar() {
  const child = spawn("./mirror.sh", { stdio: "ignore" });
  if (fixed) sidecar = child;
  while (!fs.existsSync("mirror")) await sleep(20);
  sidecar = child;
}

const server = http.createServer(async function takeOrder(request, response) {
  const id = request.url.slice(1);
  fs.appendFileSync("store", `${id}\n`);
  await (started ??= startSidecar());
  response.end(`ack ${id}\n`);
});

process.on("SIGTERM", function stop() {
  sidecar?.kill();
  process.exit(0);
});
server.listen(18080, "127.0.0.1");
