// Each arena as a map of offset against time, beside a list of what it holds at one step.
const KINDS = {
  tensor: "tensor",
  window: "stream's rows",
  scratch: "scratch",
  variable: "loop or branch value",
  state: "state",
  input: "input",
  output: "output",
};

// Time has a column for each step, one for before the run, and one for after it.
const columns = steps.length + 2;
const span = (first, last) => ({
  left: (first + 1) / columns,
  width: (last - first + 1) / columns,
});
const moment = (index) =>
  index < 0 ? "the start" : index < steps.length ? `step ${index}` : "the end";

// A drawing over time, with a cursor on the selected step.
function plot(kind, name, ...children) {
  const cursor = make("div.cursor");
  const element = make(`div.plot.${kind}`, { tabindex: 0, role: "group", "aria-label": name });
  fill(element, children, cursor).onclick = (event) => {
    const box = element.getBoundingClientRect();
    const step = steps[Math.floor(((event.clientX - box.left) / box.width) * columns) - 1];
    select(step ?? null);
  };
  selectionListeners.push((step) => {
    cursor.hidden = !step;
    if (step) fill(cursor, placed(span(step.index, step.index)));
  });
  return element;
}

// At most `limit` numbers from zero to `top`, a factor times a power of the base apart.
function ticks(top, limit, base, factors) {
  let unit = 1;
  while (top / (unit * factors.at(-1)) >= limit) unit *= base;
  unit *= factors.find((factor) => top / (unit * factor) < limit);
  return Array.from({ length: Math.floor(top / unit) + 1 }, (_, i) => i * unit);
}

const stepAxis = () =>
  make(
    "div.axis",
    make("em", "step"),
    ticks(steps.length - 1, 8, 10, [1, 2, 5]).map((index) =>
      make("span", placed({ left: (index + 1.5) / columns }), `${index}`),
    ),
  );

// A line of brackets under a map, each around a run of steps.
const brackets = (name, runs) =>
  runs.length &&
  make(
    `div.axis.brackets.${name}`,
    make("em", name),
    runs.map((run) =>
      make("i", placed(span(run[0].index, run.at(-1).index)), { title: stepsText(run) }),
    ),
  );

// What it holds, and where that comes from.
function describe({ name, kind, shape, writers }) {
  if (name !== undefined) return [shortName(name, 24), kind];
  if (kind === "state" || !writers.length) return [shapeText(shape), kind];
  const node = leadingName(writers[0].nodes[0]) || writers[0].kernel;
  return [
    { scratch: "scratch", window: `rows of ${shapeText(shape)}` }[kind] ?? shapeText(shape),
    stepsText(writers) + (writers.length > 1 ? "" : ` \u00b7 ${shortName(node, 18)}`),
  ];
}

const bufferNote = (buffer) => ({
  title:
    `${describe(buffer).join(", ")}: ${plural(buffer.bytes, "byte")} ` +
    `at offset ${count(buffer.offset)}, from ${moment(buffer.first)} to ${moment(buffer.last)}`,
});

// An output may lie on an input that it uses up, so bytes in common count once.
function bytesCovered(held) {
  let end = 0;
  return sum(held, ({ offset, bytes }) => {
    const start = Math.max(offset, end);
    end = Math.max(end, offset + bytes);
    return end - start;
  });
}

const remark = (label, figure) => make("p.ranked.muted", make("span", label), figure);

function listHeld(list, held, index, isPeak, size) {
  const covered = bytesCovered(held);
  const shared = sum(held, (buffer) => buffer.bytes) - covered;
  fill(
    list,
    make(
      "div.bar",
      make("h2", isPeak ? `Peak, at ${moment(index)}` : `At ${moment(index)}`),
      make("b", plural(covered, "byte")),
    ),
    make(
      "div.ranking",
      longestFirst(held, (buffer) => buffer.bytes).map((buffer) =>
        ranked(buffer.kind, buffer.bytes / covered, describe(buffer), count(buffer.bytes), [
          bufferNote(buffer),
          buffer.writers.length && { "data-step": buffer.writers[0].index },
        ]),
      ),
      shared && remark("in common, as an output overwrites an input", `\u2212${count(shared)}`),
      isPeak && size > covered && remark("besides, gaps and alignment", count(size - covered)),
    ),
  );
}

function drawArena(name, space, size, bound) {
  const blocks = buffers
    .filter((buffer) => inArena(buffer) && buffer.space === space && buffer.bytes > 0)
    .filter((buffer) => buffer.first <= buffer.last)
    .sort((a, b) => a.offset - b.offset);
  const heldAt = Array.from({ length: columns }, () => []);
  for (const buffer of blocks)
    for (let index = buffer.first; index <= buffer.last; index++) heldAt[index + 1].push(buffer);

  // Of equal peaks, the one that the planner's messages name.
  const covered = heldAt.map(bytesCovered);
  const top = most(covered, (bytes) => bytes);
  const peak = covered[plan.peak + 1] === top ? plan.peak : covered.indexOf(top) - 1;

  // Where a step works in place, one block hands over to the next in the middle of its column.
  const handover = (buffer, index, end) => {
    const isInPlace = (other) =>
      other !== buffer &&
      other[end] === index &&
      other.offset === buffer.offset &&
      other.bytes === buffer.bytes;
    return heldAt[index + 1].some(isInPlace) ? 0.5 : 0;
  };
  const shapes = blocks.map((buffer) =>
    make(
      `div.block.${buffer.kind}`,
      placed({
        ...span(
          buffer.first + handover(buffer, buffer.first, "last"),
          buffer.last - handover(buffer, buffer.last, "first"),
        ),
        bottom: buffer.offset / size,
        height: buffer.bytes / size,
      }),
      bufferNote(buffer),
      buffer.bytes > size / 12 && make("span", bytesText(buffer.bytes)),
    ),
  );
  const list = make("aside");
  selectionListeners.push((step) => {
    const index = step?.index ?? peak;
    listHeld(list, heldAt[index + 1], index, index === peak, size);
    const touched = step ? [...step.reads, step.writes, step.scratch] : [];
    blocks.forEach((buffer, i) => shapes[i].classList.toggle("touched", touched.includes(buffer)));
  });

  const map = plot(
    "map",
    name,
    ticks(size, 7, 4, [1, 2]).map((offset) =>
      make("div.tick", placed({ bottom: offset / size }), make("em", bytesText(offset))),
    ),
    shapes,
    bound && make("div.bound", placed({ bottom: bound / size })),
    make("div.peak", placed(span(peak, peak)), make("span", { "data-step": peak }, "peak")),
  );
  const kinds = Object.keys(KINDS).filter((kind) => blocks.some((block) => block.kind === kind));
  const names = { ...KINDS, bound: `lower bound ${count(bound)}` };
  const heading = make(
    "div.bar",
    make("h2", name),
    make("span.muted", plural(size, "byte")),
    legend(bound ? [...kinds, "bound"] : kinds, names),
  );
  const runs = [
    brackets("streams", space ? [] : [...streams.values()]),
    brackets("loops", regions.filter(([first]) => first.kernel === "while")),
    brackets("branches", regions.filter(([first]) => first.kernel === "if")),
  ];
  $("#memory").append(make("div.panel.arena", make("div", heading, map, runs, stepAxis()), list));
}

if (report.arena_bytes) drawArena("Arena", 0, report.arena_bytes, report.lower_bound_bytes);
if (report.device_arena_bytes) {
  const name = backends.includes("acl") ? "ACL's tensors, unpadded" : "Device arena";
  drawArena(name, 1, report.device_arena_bytes, 0);
}
