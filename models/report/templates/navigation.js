// The address always says what is shown: `#filter=WORDS`, or the anchor of what was last unfolded.

const FILTER_PREFIX = "#filter=";
// A page of one entry has no filter.
const filter = document.getElementById("filter");

const isFiltering = () => location.hash.startsWith(FILTER_PREFIX);

function applyFilter(text) {
  if (!filter) return;
  filter.value = text;
  const words = text.toLowerCase().split(/\s+/);
  const rows = [...document.querySelectorAll("#entries > [data-words]")];
  for (const row of rows) {
    const own = row.dataset.words.toLowerCase();
    row.hidden = !words.every((word) => own.includes(word));
  }
  const shown = rows.filter((row) => !row.hidden).length;
  document.getElementById("matches").value = shown > 0 ? `${shown} of ${rows.length}` : `none of ${rows.length} matches`;
}

function reveal(target) {
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) {
    fold.open = true;
  }
  buildUnfolded(target);
  // The row of an unfolded entry stays at the top, where it would hide what is linked to.
  const row = target.parentElement.closest(".entry")?.firstElementChild;
  target.style.scrollMarginTop = `${row?.offsetHeight ?? 0}px`;
  target.scrollIntoView();
  target.querySelector("summary")?.focus({ preventScroll: true });
}

// Unlike decodeURIComponent, this does not throw on an address that was cut short.
const decoded = (text) => new URLSearchParams(`=${text}`).get("");

// After a reload the other folds are shut again, so the old scroll position shows something else.
function scrollByAddress() {
  history.scrollRestoration = location.hash ? "manual" : "auto";
}

function followAddress() {
  scrollByAddress();
  if (isFiltering()) {
    applyFilter(decoded(location.hash.slice(FILTER_PREFIX.length)));
    filter?.scrollIntoView({ block: "nearest" });
  } else {
    applyFilter("");
    const target = document.getElementById(decoded(location.hash.slice(1)));
    if (target) reveal(target);
  }
}

// Back skips the single keystrokes and foldings, but stops where filtering began or ended.
function setAddress(hash) {
  if (hash.startsWith(FILTER_PREFIX) === isFiltering()) {
    history.replaceState(null, "", hash);
  } else {
    history.pushState(null, "", hash);
  }
  scrollByAddress();
}

// The command stays selected, for a browser that keeps the clipboard from a page.
async function copy(button) {
  const command = button.previousElementSibling;
  getSelection().selectAllChildren(command);
  try {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected";
  }
}

document.addEventListener("click", ({ target }) => {
  const fold = target.closest("summary")?.parentElement;
  if (fold?.id && !fold.open) setAddress(`#${fold.id}`);
  // A link to the present address makes no event of its own.
  if (target.closest("a[href]")?.hash === location.hash) followAddress();
  if (target.matches(".copy")) copy(target);
});
filter?.addEventListener("input", () => {
  setAddress(FILTER_PREFIX + encodeURIComponent(filter.value));
  applyFilter(filter.value);
});
addEventListener("hashchange", followAddress);
followAddress();
