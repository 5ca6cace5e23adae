// The pages of `--html` in a real browser. `ci/html` runs this.
"use strict";

const assert = require("node:assert/strict");
const { spawnSync } = require("node:child_process");
const { writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { after, before, test } = require("node:test");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

const { CHROMIUM, CURFEW, OUT } = process.env;
const MARKUP = "<img src=x onerror=alert(1)>";
const DEADLOCK = `# </pre></script>${MARKUP}
rules exit-never-returns
thread main
  add h
  lock m
  exit 3
thread h
  lock m
  unlock m
never end hang
`;

let browser;
before(async () => {
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking"];
  browser = await chromium.launch({ executablePath: CHROMIUM, args });
});
after(() => browser.close());

// Runs a command and gives its page to `body`. The page must fetch nothing, raise no error or
// dialog, and fit both a desktop and a phone.
async function withPage(name, [command, ...args], status, body) {
  const file = join(OUT, `${name}.html`);
  const run = spawnSync(CURFEW, [command, "--html", file, ...args], { cwd: OUT, encoding: "utf8" });
  assert.equal(run.status, status, run.stdout + run.stderr);
  const page = await browser.newPage();
  const url = pathToFileURL(file).href;
  const faults = [];
  page.on("request", (request) => request.url() === url || faults.push(request.url()));
  page.on("console", (message) => faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
  await page.goto(url);
  await body(page);
  for (const [width, colorScheme] of [[1200, "light"], [375, "dark"]]) {
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: join(OUT, `${name}-${width}.png`), fullPage: true });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
  }
  assert.equal(await page.locator("img").count(), 0);
  assert.deepEqual(faults, []);
  await page.close();
}

const state = (timeline) => timeline.locator(".state b").allTextContents();

test("a failure opens by itself, and its timeline steps through phase and registry", async () => {
  writeFileSync(join(OUT, `${MARKUP}.litmus`), DEADLOCK);
  await withPage("failure", ["check", `${MARKUP}.litmus`], 1, async (page) => {
    assert.equal(await page.locator(".entry > summary b").textContent(), MARKUP);
    assert.equal(await page.locator("mark").textContent(), "never end hang");
    assert.ok(await page.getByText("cycle: main → h → main").isVisible());

    const timeline = page.locator("article .timeline");
    assert.deepEqual(await timeline.locator("th").allTextContents(), ["", "phase", "main", "h"]);
    assert.deepEqual((await state(timeline)).slice(1), ["running", "h"]);
    await timeline.getByText("Next").click();
    assert.match((await state(timeline))[0], /^2 of/);
    await timeline.getByText("starts hook h").click();
    assert.deepEqual((await state(timeline)).slice(1), ["hooks", "empty"]);
    await timeline.getByRole("slider").press("Home");
    assert.ok(await timeline.getByText("Back").isDisabled());
    await timeline.getByText("begins shutdown").click();
    assert.deepEqual((await state(timeline)).slice(1), ["hooks", "h"]);
  });
});

test("rules stand against dialects, and a cell leads to its scenario", async () => {
  const args = ["check", "add-from-slot0-warm", "signal-term", "two-exits", "--dialect", "all", "--engine", "spec"];
  await withPage("dialects", args, 0, async (page) => {
    const row = page.locator("#rules tr", { hasText: "closed-registry" });
    const cells = await row.locator(".badge").allTextContents();
    assert.deepEqual([cells[0], cells[4], cells[7]], ["pass 1/1", "known 0/1", "not checked"]);
    await page.locator("#filter").fill("signal-term jdk25");
    assert.equal(await page.locator(".entry:visible").count(), 1);
    await row.locator(".badge").nth(4).click();
    await page.locator(".entry[open] .culprit").waitFor();
    assert.match(await page.locator(".entry[open] > summary").textContent(), /slot0-warm \[jdk17\]/);
  });
});

test("every outcome has a timeline that ends as the outcome does", async () => {
  await withPage("outcomes", ["check", "two-signals", "--engine", "spec"], 0, async (page) => {
    await page.locator(".entry > summary").click();
    const outcomes = await page.locator(".outcome").all();
    assert.ok(outcomes.length > 1);
    for (const outcome of outcomes) {
      await outcome.locator("summary").click();
      const end = (await outcome.locator("summary").textContent()).split("end ").pop();
      assert.ok((await outcome.locator("td.step").last().textContent()).endsWith(end));
    }
  });
});

test("conform draws a histogram, and an adapter's output stays text", async () => {
  // It loses the hook, and says so in markup.
  const adapter = ["sh", "-c", `grep -q add "$1" || exec "$0" adapter "$1"; echo '${MARKUP}' >&2; echo main 1 ok`, CURFEW];
  const args = ["conform", "hook-natural-end", "two-signals", "--runs", "20", "--", ...adapter];
  await withPage("conform", args, 1, async (page) => {
    const entry = page.locator(".entry", { hasText: "hook-natural-end" });
    assert.ok((await entry.locator(".note").allTextContents()).join().includes(MARKUP));
    assert.match(await entry.locator("article .timeline h4").textContent(), /inferred/);
    assert.deepEqual(await entry.locator(".count").allTextContents(), ["20", "0"]);
    assert.equal(await entry.locator(".forbidden .bar i").getAttribute("style"), "width:100%");
  });
});

test("a campaign draws its coverage over time", async () => {
  await withPage("campaign", ["fuzz", "--seed", "1", "--cases", "30", "--runs", "10"], 0, async (page) => {
    const { width, height } = await page.locator("#coverage .line").boundingBox();
    assert.ok(width > 500 && height > 100);
  });
});

test("a campaign's finding has a timeline and a replay command", async () => {
  // The core is no JDK 17, so judging it as one finds a difference.
  const args = ["fuzz", "--dialect", "jdk17", "--seed", "1", "--cases", "200", "--fail-fast"];
  await withPage("finding", args, 1, async (page) => {
    assert.ok(await page.locator(".culprit").first().isVisible());
    assert.match(await page.locator(".replay").first().textContent(), /^curfew /);
  });
});
