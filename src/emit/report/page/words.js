// Numbers and names as the page spells them.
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
