"use strict";

const STEPS = JSON.parse(document.getElementById("steps").dataset.table).map(
  ([thread, action, phase, registry, culprit, blocked]) => ({ thread, action, phase, registry, culprit, blocked }),
);

// Strings among the children become text nodes, never markup.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function lanes(steps) {
  const threads = [...new Set(steps.map((step) => step.thread))];
  const head = ["", "phase", ...threads].map((name) => element("th", { scope: "col" }, name));
  const rows = steps.map((step, index) => {
    const phase = step.phase === steps[index - 1]?.phase ? "" : step.phase;
    const className = step.culprit || step.blocked ? "step culprit" : "step";
    const cells = threads.map((thread) =>
      thread === step.thread ? element("td", { className }, step.action) : element("td", {}),
    );
    return element("tr", {}, element("td", {}, step.blocked ? "x" : index + 1), element("td", {}, phase), ...cells);
  });
  const thead = element("thead", {}, element("tr", {}, ...head));
  return element("table", { className: "lanes" }, thead, element("tbody", {}, ...rows));
}

function describe(steps, index) {
  const taken = steps.filter((step) => !step.blocked).length;
  const fact = (className, text) => element("span", {}, `${className} `, element("b", { className }, text));
  return [
    fact("step", steps[index].blocked ? "blocked for good" : `${index + 1} of ${taken}`),
    fact("phase", steps[index].phase || "unknown"),
    fact("registry", steps[index].registry.join(", ") || "empty"),
  ];
}

// Scrolls the lanes alone: scrollIntoView would move the page, and the buttons with it.
function centre(scroller, cell) {
  scroller.scrollTop = cell.offsetTop - (scroller.clientHeight - cell.offsetHeight) / 2;
  scroller.scrollLeft = cell.offsetLeft - (scroller.clientWidth - cell.offsetWidth) / 2;
}

function build(timeline) {
  const steps = timeline.dataset.steps.split(" ").filter(Boolean).map((number) => STEPS[number]);
  delete timeline.dataset.steps;
  if (steps.length === 0) return;
  const table = lanes(steps);
  const rows = [...table.tBodies[0].rows];
  const scroller = element("div", { className: "scroll" }, table);
  const state = element("p", { className: "state", ariaLive: "polite" });
  const slider = element("input", { type: "range", min: 0, max: steps.length - 1, ariaLabel: "Step" });
  const back = element("button", { onclick: () => show(slider.valueAsNumber - 1) }, "Back");
  const next = element("button", { onclick: () => show(slider.valueAsNumber + 1) }, "Next");
  function show(index) {
    slider.value = index;
    back.disabled = index === 0;
    next.disabled = index === steps.length - 1;
    rows.forEach((row, other) => (row.ariaCurrent = other === index ? "step" : null));
    state.replaceChildren(...describe(steps, index));
    centre(scroller, rows[index].querySelector(".step"));
  }
  slider.oninput = () => show(slider.valueAsNumber);
  rows.forEach((row, index) => (row.onclick = () => show(index)));
  timeline.append(element("div", { className: "controls" }, back, next, slider), state, scroller);
  show(Math.max(0, steps.findIndex((step) => step.culprit)));
}

// A page may hold thousands of timelines, so each is built when it is first unfolded.
function buildUnfolded(root) {
  for (const timeline of root.querySelectorAll("[data-steps]")) {
    if (!timeline.closest("details:not([open])")) build(timeline);
  }
}

const filter = document.getElementById("filter");

function applyFilter() {
  const words = filter.value.toLowerCase().split(/\s+/);
  for (const entry of document.querySelectorAll(".entry")) {
    const text = `${entry.firstElementChild.textContent} ${entry.dataset.rules}`.toLowerCase();
    entry.hidden = !words.every((word) => text.includes(word));
  }
}

function unfoldTarget() {
  const entry = document.getElementById(location.hash.slice(1));
  if (!entry?.matches(".entry")) return;
  filter.value = "";
  applyFilter();
  entry.open = true;
  entry.scrollIntoView();
}

filter.oninput = applyFilter;
addEventListener("hashchange", unfoldTarget);
document.addEventListener("toggle", (event) => buildUnfolded(event.target), true);
unfoldTarget();
buildUnfolded(document);
