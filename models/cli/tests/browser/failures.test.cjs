// How a page shows what went wrong.
"use strict";

const assert = require("node:assert/strict");
const { test } = require("node:test");
const { CURFEW, HEIGHT, mock, scenario, texts, withPage } = require("./pages.cjs");

const MARKUP = "<img src=x onerror=alert(1)>";
const HOOK = "rules accepted-hook-runs; thread main; add h; exit 3; thread h; mark";
const marked = (page, id) => texts(page, `[id^="${id}/"] article .culprit`);

test("a failure opens by itself, and users' text stays text", async () => {
  const deadlock = "rules exit-never-returns; thread main; add h; lock m; exit 3; thread h; lock m; unlock m";
  const path = scenario(MARKUP, `# </pre></script>${MARKUP} \x1b[31m; ${deadlock}; never end hang`);
  await withPage("failure", ["check", path], 1, async (page) => {
    assert.equal(await page.locator(".entry > summary b").textContent(), MARKUP);
    assert.equal(await page.locator('[data-n="10"] mark').textContent(), "never end hang");
    assert.equal(await page.locator("h3 code").textContent(), "never end hang");
    assert.ok(await page.getByText("cycle: main → h → main").isVisible());
    assert.match(await page.locator(".listing").textContent(), /\\u\{1b\}\[31m/);
    assert.doesNotMatch(await page.locator("body").innerText(), /[`\x1b]/);
    assert.match(await page.locator("#origin").textContent(), /^curfew \d+\.\d+\.\d+, 2\d{3}-.*, curfew check --html failure\.html /);
  });
});

test("a false expectation marks the step that settles it, or the end", async () => {
  const race = "thread main; add h; start t; exit 3; thread t; add g; thread h; mark; thread g; mark";
  const cases = {
    "other-result": [`${race}; always t 1 ok or not t 1 in-progress`, /^add g → in-progress/],
    "last-of-two": [`${HOOK}; never h 1 ok and main 1 ok`, /^mark → ok$/],
    "first-of-two": [`${HOOK}; always not h 1 ok and not main 1 ok`, /^add h → ok$/],
    "missing-line": ["thread main; add h; halt 2; thread h; mark; always h 1 ok", /^halts the process/],
    "wrong-end": [`${HOOK}; always end exit 0`, /^ends the process: exit 3$/],
    "deleted-file": ["thread main; delete-on-exit f; always left f", /^deletes f$/],
    "hang": ["thread main; mark; await go; never end hang", /^waits for/],
  };
  const paths = Object.entries(cases).map(([name, [text]]) => scenario(name, text));
  await withPage("expectations", ["check", "--engine", "spec", ...paths], 1, async (page) => {
    for (const [name, [, step]] of Object.entries(cases)) {
      await page.locator(`.row[href^="#${name}/"]`).click();
      await page.locator(`[id^="${name}/"] article .lanes`).waitFor();
      assert.match((await marked(page, name)).join("|"), step);
    }
    const rows = page.locator('[id^="other-result/"].outcome');
    const [broken, sound] = [await texts(page, '[id^="other-result/"].is-fail > summary'), await rows.count()];
    assert.ok(broken.length > 0 && broken.length < sound);
    broken.forEach((text) => assert.match(text, /^breaks the always of line 11 .*t 1 in-progress/));
    const outcome = page.locator('[id^="other-result/"].is-fail').first();
    await outcome.locator("summary").click();
    assert.match(await outcome.locator("[aria-current] .culprit").textContent(), /^add g → in-progress/);
  });
});

test("a refused trace has its line marked, whatever the line, and says where it stops early", async () => {
  const cases = {
    "lost-hook": [HOOK, "echo main 1 ok; exit 3", "ends: exit 3"],
    "refused-end": [HOOK, "echo main 1 ok; echo h 1 ok; exit 4", "ends: exit 4"],
    "first-line": [HOOK, "echo h 1 ok; exit 3", 'prints "h 1 ok"'],
    "routine": ["thread main; slot 5 r; halt 1; routine r; mark", "echo main 1 ok; echo r 1 ok; exit 1", 'prints "r 1 ok"'],
    "left-file": ["thread main; delete-on-exit f; mark", "echo main 1 ok; echo main 2 ok", "ends, leaving f"],
  };
  for (const [name, [text, script, step]] of Object.entries(cases)) {
    await withPage(name, ["conform", scenario(name, text), "--runs", "2", ...mock(script)], 1, async (page) => {
      assert.deepEqual(await marked(page, name), [step]);
      assert.equal(await page.locator("article .stop").count(), step.startsWith("prints") ? 1 : 0);
      await page.locator(".outcome.is-fail > summary").click();
      assert.equal(await page.locator(".outcome .culprit").textContent(), step);
    });
  }
});

test("a steered run has its line marked among the turns that were observed", async () => {
  const args = ["conform", "deny-exit", "--dialect", "jdk25", "--runs", "1", "--", CURFEW, "adapter"];
  await withPage("steered", args, 1, async (page) => {
    assert.doesNotMatch(await page.locator("article .timeline h4").textContent(), /inferred/);
    assert.deepEqual(await marked(page, "deny-exit"), ["deny exit → ok"]);
  });
});

test("allowed lines in a forbidden order are a failure, and do not count as seen", async () => {
  const adapter = mock(`echo '${MARKUP}' >&2; echo h 1 ok; echo main 1 ok; exit 3`);
  await withPage("order", ["conform", scenario("order", HOOK), "--runs", "3", ...adapter], 1, async (page) => {
    assert.deepEqual(await texts(page, ".outcome.is-fail .flaw"), ["forbidden order in 3 of 3"]);
    assert.equal(await page.locator(".is-fail .bar i").getAttribute("style"), "width:100%");
    assert.match(await page.locator(".facts").textContent(), /seen0 of 1 \(0%\)/);
    assert.ok((await texts(page, ".note")).join().includes(MARKUP));
  });
});

test("a waived outcome is not called forbidden", async () => {
  const path = scenario("waived", "rules signal-exits; thread main; signal TERM; await go");
  const args = ["conform", path, "--se-only", "--runs", "1", ...mock("echo main 1 ok; exit 1")];
  await withPage("waived", args, 0, async (page) => {
    assert.deepEqual(await texts(page, ".outcome.is-known .flaw"), ["waived by --se-only"]);
    assert.doesNotMatch(await page.locator("main").innerText(), /forbidden/);
  });
});

test("one failure among many is first on the page, with what broke and a command to copy", async () => {
  const broken = scenario("zz-broken", `${HOOK}; always h 1 ok; always end exit 0`);
  const sound = Array.from({ length: 13 }, (_, number) => scenario(`sound-${number}`, HOOK));
  await withPage("long-run", ["check", "--engine", "spec", "signals", "threads", broken, ...sound], 1, async (page) => {
    const row = await page.locator(".entry > summary").first().textContent();
    assert.match(row, /^fail zz-broken .*breaks always end exit 0/);
    assert.ok((await page.locator(".replay").boundingBox()).y < HEIGHT / 2);
    assert.match(await page.locator("#rules tr", { hasText: "accepted-hook-runs" }).textContent(), /1 of 1[4-9] failed/);

    await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    await page.getByRole("button", { name: "Copy" }).click();
    await page.getByText("Copied").waitFor();
    assert.match(await page.evaluate(() => navigator.clipboard.readText()), /^curfew replay zz-broken.litmus spec1\./);
  });
});

test("failures with one cause are one group, of which the smallest is unfolded", async () => {
  const paths = [scenario("a-long", `${HOOK}; mark`), scenario("b-short", HOOK)];
  await withPage("causes", ["conform", ...paths, "--runs", "1", ...mock("echo main 1 ok; exit 3")], 1, async (page) => {
    assert.deepEqual(await texts(page, ".cause"), ["accepted-hook-runs in 2 scenarios"]);
    assert.deepEqual(await texts(page, ".entry[open] > summary b"), ["b-short"]);
  });
});

test("a campaign's finding is counted once, and has a marked step and a command", async () => {
  // The core is no JDK 17, so judging it as one finds a difference.
  const args = ["fuzz", "--dialect", "jdk17", "--seed", "1", "--cases", "200", "--fail-fast", "--out", "finding"];
  await withPage("finding", args, 1, async (page) => {
    assert.equal(await page.locator("#failures .entry").count(), 1);
    assert.ok(await page.locator(".culprit").first().isVisible());
    assert.match(await page.locator(".replay").textContent(), /^curfew /);
  });
});
