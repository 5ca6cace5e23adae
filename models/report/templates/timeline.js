// Timelines: a lane for each thread, to step through.

const STEPS = JSON.parse(document.getElementById("steps").dataset.table).map(
  ([thread, action, phase, registry, culprit, blocked, source]) => ({ thread, action, phase, registry, culprit, blocked, source }),
);

// Strings among the children become text nodes, never markup.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function stepCell(step, lane) {
  const pieces = step.action.split(/`([^`]*)`/);
  const words = pieces.map((piece, index) => (index % 2 ? element("code", {}, piece) : piece));
  const cell = element("td", { className: "step" }, ...words);
  // A phone shows one column, in which each step names its thread.
  cell.dataset.thread = step.thread;
  cell.style.setProperty("--lane", lane);
  cell.classList.toggle("culprit", step.culprit);
  cell.classList.toggle("blocked", step.blocked);
  if (step.source?.text) cell.append(element("samp", { className: "source" }, step.source.text));
  return cell;
}

function lanes(steps) {
  const threads = [...new Set(steps.map((step) => step.thread))];
  const hasPhases = steps.some((step) => step.phase);
  const head = [hasPhases ? "phase" : "", ...threads].map((name) => element("th", { scope: "col" }, name));
  const rows = steps.map((step, index) => {
    const number = `${step.culprit ? "▶" : ""}${step.blocked ? "x" : index + 1}`;
    const phase = step.phase === steps[index - 1]?.phase ? "" : step.phase;
    const label = element("th", { scope: "row" }, element("span", { className: "number" }, number), phase);
    const cells = threads.map((thread, lane) => (thread === step.thread ? stepCell(step, lane) : element("td", {})));
    return element("tr", {}, label, ...cells);
  });
  const thead = element("thead", {}, element("tr", {}, ...head));
  return element("table", { className: "lanes grid" }, thead, element("tbody", {}, ...rows));
}

function describe(steps, index) {
  const step = steps[index];
  const taken = steps.filter((other) => !other.blocked).length;
  const facts = [
    ["step", step.blocked ? "blocked for good" : `${index + 1} of ${taken}`],
    ["phase", step.phase],
    ["registry", step.registry || (step.phase && "empty")],
    ["at", step.source?.place],
  ];
  return facts.filter(([, text]) => text).map(([name, text]) => element("span", {}, `${name} `, element("b", {}, text)));
}

// Scrolls the lanes alone: scrollIntoView would move the page, and the buttons with it.
function centre(scroller, cell) {
  const labels = cell.parentElement.firstElementChild.offsetWidth;
  scroller.scrollTop = cell.offsetTop - (scroller.clientHeight - cell.offsetHeight) / 2;
  // A needless shift would hide the name of the first lane.
  const left = cell.offsetLeft - scroller.scrollLeft;
  if (left >= labels && left + cell.offsetWidth <= scroller.clientWidth) return;
  scroller.scrollLeft = cell.offsetLeft - labels - Math.max(0, scroller.clientWidth - labels - cell.offsetWidth) / 2;
}

function build(timeline) {
  const steps = timeline.dataset.steps.split(" ").filter(Boolean).map((number) => STEPS[number]);
  delete timeline.dataset.steps;
  if (steps.length === 0) return;
  const last = steps.length - 1;
  const table = lanes(steps);
  const rows = [...table.tBodies[0].rows];
  const scroller = element("div", { className: "scroll", tabIndex: 0 }, table);
  const state = element("p", { className: "state", ariaLive: "polite" });
  const slider = element("input", { type: "range", min: 0, max: last, ariaLabel: "Step" });
  const back = element("button", { onclick: () => show(slider.valueAsNumber - 1) }, "Back");
  const next = element("button", { onclick: () => show(slider.valueAsNumber + 1) }, "Next");

  function show(wanted) {
    const index = Math.min(Math.max(wanted, 0), last);
    slider.value = index;
    // A button that is really disabled loses the focus, and the keys with it.
    back.ariaDisabled = index === 0;
    next.ariaDisabled = index === last;
    rows.forEach((row, other) => (row.ariaCurrent = other === index ? "step" : null));
    state.replaceChildren(...describe(steps, index));
    centre(scroller, rows[index].querySelector(".step"));
  }

  timeline.onkeydown = (event) => {
    const at = slider.valueAsNumber;
    const moves = { ArrowLeft: at - 1, ArrowUp: at - 1, ArrowRight: at + 1, ArrowDown: at + 1, Home: 0, End: last };
    if (!(event.key in moves) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    show(moves[event.key]);
  };
  slider.oninput = () => show(slider.valueAsNumber);
  rows.forEach((row, index) => (row.onclick = () => show(index)));
  timeline.append(element("div", { className: "controls" }, back, next, slider), state, scroller);
  const marked = steps.find((step) => step.culprit) ?? steps.find((step) => step.blocked);
  show(steps.indexOf(marked));
}

// A page may hold thousands of timelines, so each is built when it is first unfolded.
function buildUnfolded(root) {
  for (const timeline of root.querySelectorAll("[data-steps]")) {
    if (!timeline.closest("details:not([open])")) build(timeline);
  }
}

document.addEventListener("toggle", (event) => buildUnfolded(event.target), true);
buildUnfolded(document);
