// The graph runs down the page in the order of the steps, so that a stream, a branch or a loop is a
// run of rows. Each buffer is a wire, in one lane from its first writer to its last reader.
const ROW = 44; // As in the style sheet.
const CHIPS_SHOWN = 4;

const portRow = (role, { buffer, ...port }) => ({
  role,
  title: port.name ?? "",
  type: port.shape ? typeText(port) : shapeText(buffer.shape),
  reads: role === "output" && inArena(buffer) ? [buffer] : [],
  writes: role === "output" ? undefined : buffer,
});

const rows = [
  ...inputs.map((port) => portRow("input", port)),
  ...buffers.filter(({ kind }) => kind === "state").map((buffer) => portRow("state", { buffer })),
  ...steps.map((step) => ({ step, reads: step.reads, writes: step.writes })),
  ...outputs.map((port) => portRow("output", port)),
];

// Gives each row a lane for its dot, and returns the wires: a lane, and the rows that touch it.
function assignLanes() {
  const lastRow = new Map();
  for (const [y, row] of rows.entries())
    for (const buffer of [...row.reads, row.writes]) lastRow.set(buffer, y);
  const wires = new Map();
  const lanes = [];
  const freeLane = () => [...lanes, null].indexOf(null);
  for (const [y, row] of rows.entries()) {
    row.y = y;
    const read = row.reads.filter((buffer) => wires.has(buffer));
    const ending = read.filter((buffer) => lastRow.get(buffer) === y);
    const ended = ending.map((buffer) => wires.get(buffer).lane);
    for (const buffer of read) wires.get(buffer).readers.push(row);
    for (const lane of ended) lanes[lane] = null;
    row.lane = ended.length ? Math.min(...ended) : freeLane();
    if (!row.writes) continue;
    if (!wires.has(row.writes)) {
      wires.set(row.writes, { lane: row.lane, writers: [], readers: [] });
      lanes[row.lane] = row.writes;
    }
    const wire = wires.get(row.writes);
    wire.writers.push(row);
    if (lastRow.get(row.writes) === y) lanes[wire.lane] = null;
  }
  return wires;
}

const wires = assignLanes();
const laneCount = 1 + most(rows, (row) => row.lane);
const laneWidth = Math.max(Math.min(22, 180 / laneCount), 4);
const laneX = (lane) => 18 + lane * laneWidth;
const rowY = (y) => (y + 0.5) * ROW;

// A reader branches off above its dot, and a later writer joins below its own.
function wirePath({ lane, writers: [first, ...others], readers }) {
  const x = laneX(lane);
  const bend = (row, side) => {
    const [dotX, y] = [laneX(row.lane), rowY(row.y)];
    const [middle, end] = [y + (side * ROW) / 4, y + (side * ROW) / 2];
    return { end, path: `M${x} ${end}C${x} ${middle} ${dotX} ${middle + side * 4} ${dotX} ${y}` };
  };
  const bends = [...readers.map((row) => bend(row, -1)), ...others.map((row) => bend(row, 1))];
  const end = bends.reduce((lowest, each) => Math.max(lowest, each.end), rowY(first.y));
  return `M${x} ${rowY(first.y)}V${end}${bends.map((each) => each.path).join("")}`;
}

// The folders that a step's nodes have in common are said once.
function nodeChips(nodes) {
  const names = nodes.slice(0, CHIPS_SHOWN).map(leadingName);
  let prefix = names[0];
  do prefix = prefix.slice(0, prefix.slice(0, -1).lastIndexOf("/") + 1);
  while (prefix && !names.every((name) => name.startsWith(prefix) && name !== prefix));
  return [
    prefix.length > 1 && make("span.muted", shortName(prefix, 32)),
    names.map((name, i) =>
      make("code.chip", { title: nodes[i] }, shortName(name.slice(prefix.length), 36)),
    ),
    nodes.length > CHIPS_SHOWN && make("span.muted", `+${nodes.length - CHIPS_SHOWN}`),
  ];
}

function stepRow(step) {
  const stream = streams.get(step.stream);
  return make(
    `div.row${step.shape ? "" : ".steers"}`,
    { "data-step": step.index },
    make("span.number", `${step.index}`),
    make(
      "div.label",
      { style: `--depth:${step.depth}` },
      make(
        "p",
        make("b", step.kernel),
        showsBackends && step.shape && make(`span.tag.${step.backend}`, step.backend),
        make("span.shape", typeText(step)),
      ),
      step.nodes.length && make("p.nodes", nodeChips(step.nodes)),
    ),
    stream &&
      make(
        `i.stream${step === stream[0] ? ".first" : ""}${step === stream.at(-1) ? ".last" : ""}`,
        step === stream[0] && "stream",
      ),
  );
}

function drawGraph() {
  const paths = new Map();
  for (const [buffer, wire] of wires)
    paths.set(buffer, make(`path.${buffer.kind}`, { d: wirePath(wire) }));
  const dots = rows.map(({ step, role, lane, y }) =>
    make(`circle.${role ?? step.backend}${role || !step.shape ? ".hollow" : ""}`, {
      cx: laneX(lane),
      cy: rowY(y),
      r: 5,
    }),
  );
  const width = laneX(laneCount - 1) + 10;
  const labels = rows.map(({ step, role, title, type }) =>
    step
      ? stepRow(step)
      : make(
          "div.row",
          make("span.number"),
          make(
            "div.label",
            make("p", make(`span.tag.${role}`, role), title, make("span.muted", type)),
          ),
        ),
  );
  const drawing = make("svg", { width, height: rows.length * ROW }, [...paths.values()], dots);
  fill($("#graph .scroller"), { style: `--wires:${width}px` }, labels, drawing);
  selectionListeners.push((step) => {
    const touched = step ? [...step.reads, step.writes] : [];
    for (const [buffer, path] of paths) path.classList.toggle("touched", touched.includes(buffer));
  });
}

drawGraph();
