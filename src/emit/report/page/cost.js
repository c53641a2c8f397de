// Time, or without a profile multiply-adds: by step under the maps, and by kernel beside that.
function drawCost(name, costOf, costText) {
  const whole = sum(steps, costOf);
  if (!whole) return;
  const top = most(steps, costOf);
  const bars = steps.filter(costOf).map((step) =>
    make(
      `div.column.${step.backend}`,
      placed({ ...span(step.index, step.index), height: costOf(step) / top }),
      { title: `Step ${step.index}, ${step.kernel}: ${costText(costOf(step))}` },
    ),
  );
  const kernels = [...groupBy(steps.filter(costOf), "kernel").values()];
  const ranking = longestFirst(kernels, (members) => sum(members, costOf)).map((members) => {
    const share = sum(members, costOf) / whole;
    const [costliest] = longestFirst(members, costOf);
    const label = [costliest.kernel, plural(members.length, "step")];
    return ranked(costliest.backend, share, label, percent(share), {
      title: `${costText(sum(members, costOf))}, the most in step ${costliest.index}`,
      "data-step": costliest.index,
    });
  });
  const scale = make("div.tick", placed({ bottom: 1 }), make("em", costText(top)));
  $("#memory").append(
    make(
      "div.panel.cost",
      make(
        "div",
        make("div.bar", make("h2", name), showsBackends && legend(backends)),
        plot("columns", name, scale, bars),
        stepAxis(),
      ),
      make("aside", make("div.bar", make("h2", "By kernel")), make("div.ranking", ranking)),
    ),
  );
}

if (isTimed) drawCost("Time", (step) => step.ms, timeText);
else drawCost("Multiply-adds", (step) => step.macs, macsText);
