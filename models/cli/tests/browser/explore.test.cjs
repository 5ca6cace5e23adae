// The page of `curfew explore`.
"use strict";

const assert = require("node:assert/strict");
const { test } = require("node:test");
const { HEIGHT, PHONE, file, isInSight, texts, withPage } = require("./pages.cjs");

const MANIFEST = `[package]
name = "ledger"
edition = "2024"

[[bin]]
name = "ledger"
path = "ledger.rs"

[workspace]
`;
const DEBIT = 'std::fs::write("debit", "<img src=x>").unwrap();';
const PROGRAM = `// It loses money if it is stopped between its two writes.
fn main() {
    ${DEBIT}
    let bank = std::thread::spawn(|| {
        std::fs::write("credit", "5").unwrap();
    });
    bank.join().unwrap();
}
`;

function explore(check) {
  file("ledger.rs", PROGRAM);
  return ["explore", "--level", "threads", "--manifest-path", file("Cargo.toml", MANIFEST), "--bin", "ledger", "--runs", "40", "--check", check];
}

test("a violation shows where the signal arrived, and the source beside each step", async () => {
  await withPage("explore", explore("[ ! -s debit ] || [ -s credit ]"), 1, async (page) => {
    assert.deepEqual(await texts(page, "article .culprit"), ["TERM arrives"]);
    assert.match(await page.locator(".listing > :has(mark)").textContent(), /← TERM arrives while /);
    await page.locator(".step", { has: page.locator(".source", { hasText: DEBIT }) }).first().click();
    assert.match((await texts(page, ".state b")).at(-1), /ledger\.rs:3$/);
    assert.match((await texts(page, ".outcome.is-fail > summary")).join("|"), /killed SIGTERM/);
    await page.locator(".outcome.is-fail > summary").click();
    assert.equal(await page.locator(".outcome .culprit").textContent(), "TERM arrives");
  });
});

test("a pass at both levels has each section once, and nothing about dialects", async () => {
  const args = explore("true").filter((word) => !["--level", "threads"].includes(word));
  await withPage("levels", args, 0, async (page) => {
    assert.deepEqual(await texts(page, "#endings > p > b"), ["ledger [processes]", "ledger [threads]"]);
    assert.deepEqual(await texts(page, "h2"), ["How the runs ended", "Checked in each run", "Covered", "Not covered"]);
    assert.deepEqual(await texts(page, "th:text('places')"), ["places [processes]", "places [threads]"]);
  });
});

test("a pass shows the distinct endings, with how often each came", async () => {
  await withPage("explored", explore("true"), 0, async (page) => {
    assert.ok(await page.getByRole("heading", { name: "How the runs ended" }).isVisible());
    assert.match(await page.locator("#answer").innerText(), /^Nothing went wrong in 40 runs/);
    assert.equal(await page.locator("details").count(), 0, "nothing unfolds to nothing");
    assert.ok((await texts(page, ".outcome samp")).includes("killed SIGTERM"));
    const counts = (await texts(page, ".outcome .count")).map(Number);
    assert.equal(counts.reduce((sum, count) => sum + count), 40);
  });
});

test("a deadlock has its cycle on a phone's first screen, and its lines in the listing", async () => {
  const program = `use std::sync::Mutex;
static STORE: Mutex<()> = Mutex::new(());
static JOURNAL: Mutex<()> = Mutex::new(());
fn main() {
    let other = std::thread::spawn(compact);
    let store = STORE.lock();
    drop((JOURNAL.lock(), store));
    other.join().unwrap();
}
${"// Far apart.\n".repeat(90)}fn compact() {
    let journal = JOURNAL.lock();
    drop((STORE.lock(), journal));
}
`;
  const args = [...explore("true"), "--signal", "none"];
  file("ledger.rs", program);
  await withPage("deadlock", args, 1, async (page) => {
    await page.setViewportSize({ width: PHONE, height: HEIGHT });
    assert.match(await page.locator("#answer h3").textContent(), /deadlock/);
    assert.ok(await isInSight(page.getByText("cycle: ")));
    assert.deepEqual(await texts(page, ".listing mark"), ["drop((JOURNAL.lock(), store));", "drop((STORE.lock(), journal));"]);
    assert.equal(await page.locator(".follows-gap").count(), 1);
  });
});

test("any command's failure opens with what the check printed, and a long replay is folded", async () => {
  const script = file("ledger.sh", "echo ready; echo 5 >debit; echo 5 >credit");
  const check = "[ ! -s debit ] || [ -s credit ] || { echo '<img src=x> 1 lost'; false; }";
  const args = ["explore", "--after", "ready", "--check", check, "--", "sh", script, "lib/some.jar:".repeat(80)];
  await withPage("script", args, 1, async (page) => {
    await page.setViewportSize({ width: PHONE, height: HEIGHT });
    assert.ok(await isInSight(page.locator("#answer pre", { hasText: "1 lost" })));
    assert.ok(await isInSight(page.locator("#answer .note", { hasText: "TERM arrives while sh" })));
    assert.ok(await page.locator(".replay").isHidden());
    await page.getByText("the same command, with --replay p1-").click();
    assert.match(await page.locator(".replay").innerText(), /^curfew explore --after ready .* --replay p1-\S+ -- sh ledger\.sh/);
  });
});
