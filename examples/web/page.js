const SIDE = 8;
const CLASSES = 10;

// The training digits were drawn with a thick pen, scaled to fill the height of a 32 by 32 bitmap,
// and averaged over blocks of 4 by 4.
const BLOCK = 4;
const BITMAP = SIDE * BLOCK;
const PEN = 5.5;
const WIDEST = 20;

const element = (id) => document.getElementById(id);
const pad = element("pad");
let strokes = []; // Each is a list of [x, y] on the pad.

async function loadNetwork() {
  const { instance } = await WebAssembly.instantiateStreaming(fetch("digits.wasm"));
  const { memory, image, classify } = instance.exports;
  return (pixels) => {
    new Float32Array(memory.buffer, image(), pixels.length).set(pixels);
    const address = classify();
    if (!address) throw new Error("The network failed.");
    return [...new Float32Array(memory.buffer, address, CLASSES)];
  };
}

function trace(context, lineWidth, place = (point) => point) {
  Object.assign(context, { lineWidth, lineCap: "round", lineJoin: "round" });
  context.beginPath();
  for (const stroke of strokes) {
    context.moveTo(...place(stroke[0]));
    for (const point of stroke) context.lineTo(...place(point));
  }
  context.stroke();
}

function extent(axis) {
  const values = strokes.flat().map((point) => point[axis]);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return { middle: (low + high) / 2, size: Math.max(high - low, 1) };
}

function pixelsOfDrawing() {
  const [across, down] = [extent(0), extent(1)];
  const scaleY = (BITMAP - PEN) / down.size;
  const scaleX = Math.min(scaleY, (WIDEST - PEN) / across.size);
  const context = new OffscreenCanvas(BITMAP, BITMAP).getContext("2d");
  trace(context, PEN, ([x, y]) => [
    BITMAP / 2 + (x - across.middle) * scaleX,
    BITMAP / 2 + (y - down.middle) * scaleY,
  ]);
  const { data } = context.getImageData(0, 0, BITMAP, BITMAP);
  const pixels = new Float32Array(SIDE * SIDE);
  for (let y = 0; y < BITMAP; y++)
    for (let x = 0; x < BITMAP; x++) {
      const ink = data[4 * (y * BITMAP + x) + 3] / 255;
      pixels[Math.floor(y / BLOCK) * SIDE + Math.floor(x / BLOCK)] += ink / BLOCK ** 2;
    }
  return pixels;
}

function blank(canvas) {
  const context = canvas.getContext("2d");
  context.reset();
  context.fillStyle = context.strokeStyle = getComputedStyle(canvas).color;
  return context;
}

function show(pixels, scores) {
  trace(blank(pad), pad.width / 20);
  const seen = blank(element("seen"));
  pixels.forEach((ink, at) => {
    seen.globalAlpha = Math.min(ink, 1);
    seen.fillRect(at % SIDE, Math.floor(at / SIDE), 1, 1);
  });
  const best = scores.indexOf(Math.max(...scores));
  element("answer").value = best < 0 ? "" : best;
  const rows = Array.from({ length: CLASSES }, (_, digit) => {
    const row = element("score").content.firstElementChild.cloneNode(true);
    const [label, bar, percent] = row.children;
    row.classList.toggle("best", digit === best);
    label.textContent = digit;
    bar.value = scores[digit] ?? 0;
    percent.textContent = best < 0 ? "" : `${(100 * scores[digit]).toFixed(1)}%`;
    return row;
  });
  element("scores").replaceChildren(...rows);
}

function listen(network) {
  const extend = ({ offsetX, offsetY }) => {
    const scale = pad.width / pad.clientWidth;
    strokes.at(-1).push([offsetX * scale, offsetY * scale]);
    const pixels = pixelsOfDrawing();
    show(pixels, network(pixels));
  };
  const clear = () => {
    strokes = [];
    show([], []);
  };
  pad.onpointerdown = (event) => {
    pad.setPointerCapture(event.pointerId);
    strokes.push([]);
    extend(event);
  };
  pad.onpointermove = (event) => {
    if (pad.hasPointerCapture(event.pointerId)) extend(event);
  };
  element("clear").onclick = clear;
  clear();
}

try {
  listen(await loadNetwork());
  element("status").textContent = "It all runs in this page, with no library and no server behind it.";
  document.body.classList.add("ready");
} catch (error) {
  element("status").textContent = `The network did not load: ${error.message}`;
}
