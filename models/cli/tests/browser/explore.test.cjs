// The page of `curfew explore`.
"use strict";

const assert = require("node:assert/strict");
const { test } = require("node:test");
const { file, texts, withPage } = require("./pages.cjs");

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
    assert.match(await page.locator(".listing > :has(mark)").textContent(), /← TERM arrives with /);
    await page.locator(".step", { has: page.locator(".source", { hasText: DEBIT }) }).first().click();
    assert.match((await texts(page, ".state b")).at(-1), /ledger\.rs:3$/);
    assert.match((await texts(page, ".outcome.is-fail > summary")).join("|"), /killed SIGTERM/);
  });
});

test("a pass shows the distinct endings, with how often each came", async () => {
  await withPage("explored", explore("true"), 0, async (page) => {
    assert.ok(await page.getByRole("heading", { name: "Endings" }).isVisible());
    assert.ok((await texts(page, ".outcome samp")).includes("end killed SIGTERM"));
    const counts = (await texts(page, ".outcome .count")).map(Number);
    assert.equal(counts.reduce((sum, count) => sum + count), 40);
  });
});
