// The title, the totals, the inputs and the outputs.
document.title = `${printable(plan.title)} \u00b7 nnweld`;
fill($("h1"), plan.title);
fill(
  $("#settings"),
  [
    `target ${report.target}`,
    plural(steps.length, "step"),
    plan.threads > 1 && `${plan.threads} threads`,
  ].map((setting) => setting && make("span.chip", setting)),
);

const total = (name, figure, note) =>
  make("div.total", make("h2", name), make("strong", figure), make("p.muted", note));

const padding = backends.includes("acl") ? ", before ACL pads" : "";

const portLine = (port) =>
  make(
    "p",
    make("b", port.name),
    make("span", `${typeText(port)}${port.data_dependent ? " at most" : ""}`),
    port.scale &&
      make("span.muted", `scale ${+port.scale.toPrecision(6)}, zero point ${port.zero_point}`),
  );

fill(
  $("#summary"),
  total("RAM", bytesText(report.memory_bytes), plural(report.memory_bytes, "byte") + padding),
  total("Weights", bytesText(report.weights_bytes), plural(report.weights_bytes, "byte")),
  total("Multiply-adds", macsText(report.macs), count(report.macs)),
  isTimed && total("Time", timeText(report.median_ms), `median of ${plural(report.runs, "run")}`),
  Object.entries({ Inputs: inputs, Outputs: outputs }).map(([name, ports]) =>
    make("div.ports", make("h2", name), ports.map(portLine)),
  ),
);
