// Makes pages with `--html` and opens them in a real browser. `ci/html` runs the tests beside this.
"use strict";

const assert = require("node:assert/strict");
const { spawnSync } = require("node:child_process");
const { writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { after, before } = require("node:test");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

const { CHROMIUM, CURFEW, OUT } = process.env;
const WIDE = 1200;
const PHONE = 375;
const HEIGHT = 800;

let browser;
before(async () => {
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking"];
  browser = await chromium.launch({ executablePath: CHROMIUM, args });
});
after(() => browser.close());

// Writes a file for a command to read, and gives its name.
function file(name, text) {
  writeFileSync(join(OUT, name), text);
  return name;
}

// Each `;` stands for a line break.
const scenario = (name, text) => file(`${name}.litmus`, `${text.replaceAll("; ", "\n")}\n`);

// The end of a command, for an adapter that answers the harness's probe and otherwise runs `script`.
const mock = (script) => ["--", "sh", "-c", `[ $(grep -c . "$0") = 2 ] && exec echo main 1 ok; ${script}`];

// Runs a command and gives its page to `body`. The page must fetch nothing, raise no error or
// dialog, and fit both a desktop and a phone.
async function withPage(name, [command, ...args], status, body) {
  const run = spawnSync(CURFEW, [command, "--html", `${name}.html`, ...args], { cwd: OUT, encoding: "utf8" });
  assert.equal(run.status, status, run.stdout + run.stderr);
  const page = await browser.newPage({ viewport: { width: WIDE, height: HEIGHT } });
  const url = pathToFileURL(join(OUT, `${name}.html`)).href;
  const faults = [];
  page.on("request", (request) => request.url().split("#")[0] === url || faults.push(request.url()));
  page.on("console", (message) => faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
  await page.goto(url);
  await body(page);
  for (const [width, colorScheme] of [[WIDE, "light"], [PHONE, "dark"]]) {
    await page.setViewportSize({ width, height: HEIGHT });
    await page.emulateMedia({ colorScheme });
    const clip = { x: 0, y: 0, width, height: 2 * HEIGHT };
    await page.screenshot({ path: join(OUT, `${name}-${width}.png`), fullPage: true, clip });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
  }
  assert.deepEqual(await page.evaluate(brokenAnchors), []);
  assert.equal(await page.locator("img").count(), 0);
  assert.deepEqual(faults, []);
  await page.close();
}

// Runs in the page: the anchors that stand twice, and the links that lead nowhere.
function brokenAnchors() {
  const ids = new Set();
  const repeated = [...document.querySelectorAll("[id]")].map(({ id }) => id).filter((id) => ids.has(id) || !ids.add(id));
  const links = [...document.links].map((link) => link.getAttribute("href").slice(1));
  return [...repeated, ...links.filter((id) => !ids.has(id))];
}

const texts = (within, selector) => within.locator(selector).allTextContents();

// Whether all of it is in the window, and nothing covers its middle.
const isInSight = (locator) =>
  locator.evaluate((it) => {
    const { x, y, width, height, right, bottom } = it.getBoundingClientRect();
    return x >= 0 && y >= 0 && right <= innerWidth && bottom <= innerHeight && it.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  });

module.exports = { CURFEW, HEIGHT, PHONE, file, isInSight, mock, scenario, texts, withPage };
