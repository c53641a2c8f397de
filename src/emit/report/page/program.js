// The program, joined from the report of --json and the plan, and how its parts are spelled.
const [report, plan] = ["report", "plan"].map((id) =>
  JSON.parse(document.getElementById(id).textContent),
);
const isTimed = "median_ms" in report;

const buffers = plan.buffers.map((buffer, id) => ({ ...buffer, id, writers: [], readers: [] }));
const inArena = (buffer) => buffer && buffer.kind !== "constant";

const steps = report.steps.map((reported, index) => {
  const planned = plan.steps[index];
  const step = {
    ...reported,
    index,
    reads: [...new Set(planned.reads)].map((id) => buffers[id]).filter(inArena),
    writes: buffers[planned.writes],
    scratch: buffers[planned.scratch],
  };
  for (const buffer of step.reads) buffer.readers.push(step);
  step.writes?.writers.push(step);
  if (step.scratch) {
    step.scratch.kind = "scratch";
    step.scratch.writers.push(step);
  }
  return step;
});

const [inputs, outputs] = ["inputs", "outputs"].map((key) =>
  report[key].map((port, i) => {
    const buffer = buffers[plan[key][i]];
    buffer.name ??= port.name;
    return { ...port, buffer };
  }),
);

const sum = (items, measure) => items.reduce((total, item) => total + measure(item), 0);
const most = (items, measure) => items.reduce((top, item) => Math.max(top, measure(item)), 0);
const longestFirst = (items, measure) => [...items].sort((a, b) => measure(b) - measure(a));

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(item[key])) groups.set(item[key], []);
    groups.get(item[key]).push(item);
  }
  groups.delete(undefined);
  return groups;
}

// Each branch and loop, from its first step to its end. A step's depth counts those around it.
const regions = [];
const unclosed = [];
for (const step of steps) {
  if (step.kernel === "end") regions.push([unclosed.pop(), step]);
  step.depth = unclosed.length - (step.kernel === "else");
  if (step.kernel === "if" || step.kernel === "while") unclosed.push(step);
}

const streams = groupBy(steps, "stream");
const backends = [...groupBy(steps, "backend").keys()];
const showsBackends = backends.some((name) => name !== "cpu");

const count = (number) => number.toLocaleString("en-US");
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const stepsText = (members) =>
  members.length > 1
    ? `steps ${members[0].index}\u2013${members.at(-1).index}`
    : `step ${members[0].index}`;
const percent = (share) => `${(100 * share).toFixed(1)}%`;

function scaled(number, base, units) {
  let power = 0;
  for (; number >= base && power < units.length - 1; power++) number /= base;
  return `${+number.toFixed(number < 10 ? 2 : number < 100 ? 1 : 0)}${units[power]}`;
}

const bytesText = (bytes) => scaled(bytes, 1024, [" B", " KiB", " MiB", " GiB"]);
const macsText = (macs) => scaled(macs, 1000, ["", " K", " M", " G", " T"]);
const timeText = (ms) => scaled(ms * 1e6, 1000, [" ns", " \u00b5s", " ms", " s"]);
const shapeText = (shape) => shape.join("\u00d7") || "scalar";
const typeText = (tensor) => (tensor.shape ? `${tensor.dtype} ${shapeText(tensor.shape)}` : "");

// Controls, and what would break a line or turn its direction, are spelled out.
const printable = (name) =>
  name.replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, (sign) => {
    const code = sign.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code.padStart(4, 0)}` : `\\x${code.padStart(2, 0)}`;
  });

// TensorFlow's converter joins the names of all that it fused, and the first is the telling one.
const leadingName = (name = "") => name.split(";")[0] || name;

// Cut at the front, since exporters' names differ at the end.
function shortName(name, length) {
  const letters = [...name];
  if (letters.length <= length) return name;
  return `\u2026${letters.slice(-length).join("").replace(/^[^/]{0,14}(?=\/.{8})/, "")}`;
}
