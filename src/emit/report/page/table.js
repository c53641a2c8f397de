// The steps as a table, which sorts and filters.
const figure = (name, key, text) => ({ name, key, text, top: most(steps, (step) => step[key]) });

const COLUMNS = [
  { name: "Step", key: "index", text: String },
  { name: "Kernel", key: "kernel", text: String },
  { name: "Nodes", key: "nodes", text: (names) => shortName(leadingName(names[0]), 26) },
  figure("Multiply-adds", "macs", macsText),
  figure("Weights", "weights_bytes", bytesText),
  isTimed && figure("Time", "ms", timeText),
  isTimed && figure("GMAC/s", "gmacs_per_second", (rate) => rate.toFixed(1)),
].filter(Boolean);

function cell(step, { key, text, top }) {
  const value = step[key];
  if (top === undefined) {
    const isKernel = key === "kernel" && showsBackends;
    return make(`td.${key}`, { title: value }, isKernel && swatch(step.backend), text(value));
  }
  return make(
    `td.figure.${step.backend}`,
    value && [{ title: count(value), style: `--share:${value / top}` }, text(value)],
  );
}

const tableRows = steps.map((step) =>
  make("tr", { "data-step": step.index }, COLUMNS.map((column) => cell(step, column))),
);
const searchTexts = steps.map((step) =>
  printable([step.kernel, step.backend, ...step.nodes].join(" ")).toLowerCase(),
);

const headings = COLUMNS.map((column) => {
  const kind = column.top === undefined ? column.key : "figure";
  const heading = make(`th.${kind}`, make("button", column.name));
  heading.onclick = () => sortBy(column);
  return heading;
});
fill($("table"), make("thead", make("tr", headings)), make("tbody"));

let sorting = {};
let listed = steps; // Those in the table, in its order.

function listSteps() {
  const words = $("#filter").value.toLowerCase().split(" ");
  const { key } = sorting.column;
  listed = steps
    .filter((step) => words.every((word) => searchTexts[step.index].includes(word)))
    .sort((a, b) => sorting.direction * ((a[key] > b[key]) - (a[key] < b[key])));
  fill($("tbody"), listed.map((step) => tableRows[step.index]));
  const whole = (name) => sum(listed, (step) => step[name]);
  fill(
    $("#matches"),
    listed.length < steps.length && [
      `${listed.length} of ${steps.length}: `,
      isTimed
        ? `${percent(whole("share"))} of the time`
        : plural(whole("macs"), "multiply-add"),
    ],
  );
  for (const step of listed) tableRows[step.index].classList.toggle("selected", step === selected);
  $("#table .scroller").scrollTop = 0;
}

// Figures start with the largest, and a second click turns the order.
function sortBy(column) {
  const first = column.top === undefined ? 1 : -1;
  sorting = { column, direction: sorting.column === column ? -sorting.direction : first };
  const order = sorting.direction > 0 ? "ascending" : "descending";
  headings.forEach((heading, i) => (heading.ariaSort = COLUMNS[i] === column ? order : null));
  listSteps();
}

$("#filter").oninput = listSteps;
sortBy(COLUMNS.find(({ key }) => key === (isTimed ? "ms" : "index")));
