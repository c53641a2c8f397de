// The program, joined from the report of --json and the plan.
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
