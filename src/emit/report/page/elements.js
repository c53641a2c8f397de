// Strings enter the page only here, as text nodes and attributes, so a name is never markup.
const $ = (selector) => document.querySelector(selector);

// `kind` is a tag and its classes, as in "div.row.wide". A child is an element, a string, a list of
// children, an object of attributes, or nothing.
function make(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const element = ["svg", "path", "circle"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  element.classList.add(...classes);
  return fill(element, ...children);
}

function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity).filter(Boolean)) {
    if (child instanceof Node) element.append(child);
    else if (typeof child === "string") element.append(printable(child));
    else for (const key in child) element.setAttribute(key, printable(`${child[key]}`));
  }
  return element;
}

// Attributes that place an element, by shares of its parent's size.
const placed = (shares) => ({
  style: Object.entries(shares)
    .map(([side, share]) => `${side}:${100 * share}%`)
    .join(";"),
});

const swatch = (kind) => make(`i.swatch.${kind}`);
const legend = (kinds, names = {}) =>
  make("p.legend", kinds.map((kind) => make("span", swatch(kind), names[kind] ?? kind)));

// A line of a ranking, over a bar of that share of its width.
const ranked = (kind, share, [label, note], figure, attributes) =>
  make(
    `button.ranked.${kind}`,
    attributes,
    make("i", placed({ width: share })),
    make("span", label, note && make("span.muted", ` ${note}`)),
    make("b", figure),
  );
