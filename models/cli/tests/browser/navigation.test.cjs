// Links, the filter and the keys.
"use strict";

const assert = require("node:assert/strict");
const { test } = require("node:test");
const { HEIGHT, PHONE, isInSight, scenario, texts, withPage } = require("./pages.cjs");

const check = (...args) => ["check", "--engine", "spec", ...args];
const hash = (page) => page.evaluate(() => location.hash);
const counted = (page, words) => page.locator("#matches", { hasText: words }).waitFor();

test("the address names scenario, dialect and outcome, and fits another run's page", async () => {
  const address = "#signal-term/jdk17/h-1-ok,main-1-ok,main-2-ok,end-exit-143";
  await withPage("links", check("signal-term", "--dialect", "curfew,jdk17"), 0, async (page) => {
    await page.locator("summary", { hasText: "[jdk17]" }).click();
    assert.equal(await hash(page), "#signal-term/jdk17");
    await page.locator(".entry[open] summary", { hasText: "main 2 ok, end exit 143" }).click();
    assert.equal(await hash(page), address);
  });
  const odd = scenario("größe 100%", "thread main; mark");
  await withPage("other-links", check("two-exits", odd, "signals", "--dialect", "jdk17"), 0, async (page) => {
    await page.goto(page.url() + address);
    await page.locator(".outcome:target .lanes").waitFor();
    await page.evaluate(() => scrollTo(0, 0));
    await page.reload();
    await page.locator(".outcome:target .lanes").waitFor();
    assert.ok(await isInSight(page.locator(".outcome:target > summary")));
    assert.ok(await isInSight(page.locator(".entry:has(:target) > summary > b")), "its scenario's name");

    await page.locator("summary", { hasText: "größe" }).click();
    await page.reload();
    await page.locator(".entry[open]", { hasText: "größe 100%" }).waitFor();
  });
});

test("a cell leads to its scenario each time, and the filter counts and comes back", async () => {
  const own = scenario("mine", "thread main; mark");
  await withPage("filter", check("add-from-slot0-warm", "signals", `./${own}`, "--dialect", "jdk17"), 0, async (page) => {
    const cell = page.locator("#rules .known");
    const entry = page.locator(".entry", { hasText: "add-from-slot0-warm" });
    const [filter, all] = [page.locator("#filter"), await page.locator(".entry").count()];
    for (let time = 0; time < 2; time++) {
      await cell.click();
      await entry.locator("article .culprit").waitFor();
      await entry.locator("> summary").click();
    }

    for (const [words, count] of [["signals", all - 2], ["./mine.litmus", 1], ["Signal-Term.litmus", 1], ["KNOWN jdk17", 1]]) {
      await filter.fill(words);
      await counted(page, new RegExp(`^${count} of ${all}$`));
      assert.equal(await page.locator(".entry:visible").count(), count);
    }
    await filter.fill("no such thing");
    await counted(page, `none of ${all} matches`);

    await cell.click();
    await entry.locator("article .culprit").waitFor();
    await page.goBack();
    await counted(page, `none of ${all} matches`);
    assert.equal(await filter.inputValue(), "no such thing");
    await page.goBack();
    await counted(page, `${all} of ${all}`);
  });
});

test("the filter finds a failure by the words that the page has for it", async () => {
  const [sound, broken] = [scenario("sound", "thread main; mark"), scenario("stuck", "thread main; await go; never end hang")];
  await withPage("filter-words", check(sound, broken), 1, async (page) => {
    for (const [words, name] of [["failed", "stuck"], ["passed", "sound"], ["never", "stuck"]]) {
      await page.locator("#filter").fill(words);
      await page.locator("#entries > :visible > b, #entries > :visible > summary > b").getByText(name).waitFor();
      await counted(page, /^1 of 2$/);
    }
  });
});

test("a timeline steps through phase and registry, and its keys go on working", async () => {
  const path = scenario("keys", "thread main; add h; exit 3; thread h; mark; always end exit 0");
  await withPage("keys", check(path), 1, async (page) => {
    const timeline = page.locator("article .timeline");
    const state = () => texts(timeline, ".state b");
    assert.deepEqual(await texts(timeline, "thead th"), ["phase", "main", "h"]);
    await timeline.getByText("begins shutdown").click();
    assert.deepEqual(await state(), ["3 of 8", "hooks", "h"]);
    await page.keyboard.press("ArrowUp");
    assert.deepEqual(await state(), ["2 of 8", "running", "h"]);

    await page.keyboard.press("End");
    await page.keyboard.press("ArrowLeft");
    await timeline.getByText("Next").click();
    assert.deepEqual(await state(), ["8 of 8", "ended", "empty"]);
    assert.ok(await timeline.getByText("Next").isDisabled());
    await page.keyboard.press("ArrowLeft");
    assert.equal((await state())[0], "7 of 8");
    await timeline.getByRole("slider").press("ArrowLeft");
    assert.equal((await state())[0], "6 of 8");
  });
});

test("every outcome has a timeline that ends as it does, and has no empty row on a phone", async () => {
  await withPage("outcomes", check("two-signals"), 0, async (page) => {
    await page.setViewportSize({ width: PHONE, height: HEIGHT });
    const outcomes = await page.locator(".outcome").all();
    assert.ok(outcomes.length > 1);
    for (const outcome of outcomes) {
      await outcome.locator("summary").click();
      const end = (await outcome.locator("summary").textContent()).split("end ").pop();
      assert.ok((await outcome.locator("td.step").last().textContent()).endsWith(end));
    }
    assert.ok(await outcomes[0].locator(".scroll").evaluate((it) => it.scrollWidth === it.clientWidth));
    for (const step of await outcomes[0].locator("td.step").all()) {
      const { x, width } = await step.boundingBox();
      assert.ok(x + width <= PHONE);
      assert.match(await step.evaluate((it) => getComputedStyle(it, "::before").content), /\w/);
    }
  });
});

test("the lanes move sideways only for a step that is out of sight", async () => {
  const chain = [1, 2, 3, 4, 5, 6, 7, 8, 9].map((n) => `start t${n}; thread t${n}`).join("; ");
  await withPage("lanes", check(scenario("chain", `thread main; ${chain}; mark`)), 0, async (page) => {
    await page.locator(".outcome summary").first().click();
    const timeline = page.locator(".outcome[open]");
    const shift = () => timeline.locator(".scroll").evaluate((it) => it.scrollLeft);
    const step = (words) => timeline.locator("td.step", { hasText: words }).first().dispatchEvent("click");
    await step("start t6");
    assert.equal(await shift(), 0);
    await step("mark");
    assert.ok((await shift()) > 0);
  });
});
