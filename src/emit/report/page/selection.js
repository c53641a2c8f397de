// One step at most is selected. A click on anything with data-step selects that step.
const selectionListeners = [];
let selected = null;

function select(step) {
  selected = step;
  for (const marked of document.querySelectorAll(".selected")) marked.classList.remove("selected");
  for (const listener of selectionListeners) listener(step);
  for (const element of document.querySelectorAll(`[data-step="${step?.index}"]`)) {
    element.classList.add("selected");
    reveal(element);
  }
}

// Scrolls its own pane, and never the page.
function reveal(element) {
  const pane = element.closest(".scroller");
  if (!pane) return;
  const inner = element.getBoundingClientRect();
  const outer = pane.getBoundingClientRect();
  if (inner.top < outer.top + inner.height || inner.bottom > outer.bottom)
    pane.scrollTop += inner.top - outer.top - outer.height / 3;
}

addEventListener("click", ({ target }) => {
  const step = steps[target.closest("[data-step]")?.dataset.step];
  if (step) select(step);
});

const MOVES = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -1, ArrowDown: 1, Home: -1e9, End: 1e9 };

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (target === $("#filter") || event.ctrlKey || event.altKey || event.metaKey) return;
  const inPane = target.closest(".scroller, .plot");
  if (key === "/") {
    $("#filter").focus();
  } else if (key === "Escape") {
    select(null);
  } else if (key in MOVES && (inPane || /Left|Right/.test(key))) {
    const order = target.closest("#table") ? listed : steps;
    const place = Math.max(order.indexOf(selected) + MOVES[key], 0);
    select(order[Math.min(place, order.length - 1)] ?? selected);
  } else {
    return;
  }
  event.preventDefault();
});

function stepFacts(step) {
  const stream = streams.get(step.stream);
  return [
    typeText(step),
    step.macs && plural(step.macs, "multiply-add"),
    step.weights_bytes && `${bytesText(step.weights_bytes)} of weights`,
    step.scratch && `${bytesText(step.scratch.bytes)} of scratch`,
    step.ms && `${timeText(step.ms)} (${percent(step.share)})`,
    step.parts > 1 && `${step.parts} threads`,
    stream && `streamed in ${stepsText(stream)}`,
  ].filter(Boolean);
}

selectionListeners.push((step) =>
  fill(
    $("#details"),
    step
      ? [
          make(
            "p",
            make("b", `Step ${step.index}: ${step.kernel}`),
            make(`span.tag.${step.backend}`, step.backend),
            stepFacts(step).map((fact) => make("span", fact)),
          ),
          make("p", step.nodes.map((name) => make("code.chip", name))),
        ]
      : make("p.muted", "Click a step in any view. Arrow keys move, / filters and Esc clears."),
  ),
);
