// Highlights the mentions in the text area as the visitor types. Text reaches the page only as text nodes.

import { loadTagger } from "./tagger.js";

const input = document.getElementById("tweet");
const output = document.getElementById("mentions");
const status = document.getElementById("status");
const labels = Array.from(document.querySelectorAll("#labels mark"), (mark) => mark.textContent);

function countCodePoints(text) {
  return Array.from(text).length;
}

function renderSpans(text, spans) {
  const nodes = [];
  let consumed = 0;
  for (const { start, end, label, score } of spans) {
    const mark = document.createElement("mark");
    mark.textContent = text.slice(start, end);
    mark.title = `${label}, score ${score.toFixed(2)}`;
    mark.style.setProperty("--label-index", labels.indexOf(label));
    mark.dataset.label = label;
    mark.dataset.start = countCodePoints(text.slice(0, start));
    mark.dataset.end = countCodePoints(text.slice(0, end));
    nodes.push(text.slice(consumed, start), mark);
    consumed = end;
  }
  output.replaceChildren(...nodes, text.slice(consumed));
}

function waitForInput() {
  return new Promise((resolve) => input.addEventListener("input", () => setTimeout(resolve), { once: true }));
}

for (const button of document.querySelectorAll("#examples button")) {
  button.addEventListener("click", () => {
    input.value = button.textContent;
    input.dispatchEvent(new Event("input"));
  });
}

// One text is tagged at a time, so keystrokes during a run lead to a single further run.
const findSpans = await loadTagger();
for (;;) {
  const text = input.value;
  const startTime = performance.now();
  const spans = await findSpans(text.toWellFormed());
  renderSpans(text, spans);
  status.textContent = `Mentions: ${spans.length}, in ${Math.round(performance.now() - startTime)} ms`;
  if (input.value === text) await waitForInput();
}
