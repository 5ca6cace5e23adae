// The table of rules, the differences between dialects, and a campaign's coverage.
"use strict";

const assert = require("node:assert/strict");
const { test } = require("node:test");
const { HEIGHT, PHONE, texts, withPage } = require("./pages.cjs");

const check = (...args) => ["check", "--engine", "spec", ...args];
const ruleRow = (page, rule) => page.locator("#rules tr", { hasText: rule });

test("dialects that both pass are told apart, with their outcomes side by side", async () => {
  await withPage("differences", check("--rule", "finalizers-on-exit", "--dialect", "curfew,jdk17"), 0, async (page) => {
    const cells = await texts(ruleRow(page, "finalizers-on-exit"), "td");
    assert.match(cells.join("|"), /^\d+ passed\|\d+ passed ≠ \d+$/);
    await ruleRow(page, "finalizers-on-exit").locator(".unlike").click();

    const table = page.locator(".difference:target");
    assert.match(await table.locator("summary").textContent(), /0 of \d+ outcomes shared/);
    assert.match(await table.locator("summary .rules").textContent(), /finalizers-on-exit/);
    assert.deepEqual(await texts(table, "thead span"), ["curfew", "jdk17"]);
    const row = table.locator("tr", { has: page.locator("b", { hasText: "unsupported" }) }).first();
    assert.deepEqual(await texts(row, "td"), ["-", "yes"]);
    await row.getByText("yes").click();
    await page.locator(".outcome:target .lanes", { hasText: "unsupported" }).waitFor();
  });
});

test("dialects with the same outcomes are not told apart, nor are lists that were cut short", async () => {
  await withPage("alike", check("signal-term", "--dialect", "jdk21,jdk25"), 0, async (page) => {
    assert.equal(await page.locator("#differences, .unlike").count(), 0);
  });
  await withPage("cut-short", check("two-signals", "--dialect", "curfew,jdk17", "--max-states", "5"), 3, async (page) => {
    assert.match(await page.locator("#differences").textContent(), /Not compared.*two-signals/);
    assert.equal(await page.locator(".unlike").count(), 0);
  });
});

test("a rule whose scenarios ran has their verdict, and its label stays while the table scrolls", async () => {
  await withPage("dialects", check("registry", "slots", "--rule", "closed-registry", "--dialect", "all"), 0, async (page) => {
    const ofJdk17 = await texts(page, "#rules td:nth-of-type(5) > :first-child");
    assert.ok(ofJdk17.some((words) => /^\d+ of \d+ known$/.test(words)));
    assert.match((await texts(ruleRow(page, "slot-order"), "td"))[4], /^\d+ passed/);
    const gradeOfExample = (link) => document.getElementById(link.hash.slice(1)).querySelector(".badge").textContent;
    for (const link of await page.locator("#rules a", { hasText: /not checked|no verdict/ }).all()) {
      assert.equal(await link.evaluate(gradeOfExample), "skipped");
    }

    const scroller = page.locator("#rules .scroll");
    assert.ok(await scroller.evaluate((it) => it.scrollWidth === it.clientWidth), "eight dialects fit a desktop");
    await page.setViewportSize({ width: PHONE, height: HEIGHT });
    const label = page.locator("#rules tbody th").first();
    const before = await label.boundingBox();
    assert.ok(await scroller.evaluate((it) => ((it.scrollLeft = it.scrollWidth), it.scrollLeft > 0)));
    assert.deepEqual(await label.boundingBox(), before);
  });
});

test("a campaign's coverage has axes, a ceiling, and its late growth magnified", async () => {
  await withPage("campaign", ["fuzz", "--seed", "1", "--cases", "60", "--runs", "10", "--out", "campaign"], 0, async (page) => {
    const sentence = await page.locator("#coverage > p").textContent();
    const [, reached, all] = sentence.match(/^(\d+) of (\d+) .*\nThe last new one came after \d+ of the 60 cases/);
    assert.ok(Number(reached) < Number(all));

    const [whole, later] = await page.locator("#coverage figure").all();
    assert.deepEqual(await texts(whole, ".x-tick"), ["0", "20", "40", "60"]);
    assert.ok((await texts(whole, ".y-tick")).length > 1);
    assert.equal(await whole.locator(".ceiling").textContent(), `all ${all}`);
    const [line, plot] = [await later.locator(".line").boundingBox(), await later.locator("svg").boundingBox()];
    assert.ok(line.height >= plot.height);
  });
});
