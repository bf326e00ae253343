// Filters the charts, and draws a page of them at a time. Users' text is only ever set as textContent.
const { starts, isPartial, groups, totals, intervals, charts } = JSON.parse(getElement("content").textContent);
const PAGE_SIZE = 48, LEFT = 38, RIGHT = 296, TOP = 8, BOTTOM = 98;
let matches = [];

function getElement(id) {
  return document.getElementById(id);
}

function addElement(parent, name, text = "", attributes = {}) {
  const namespace = name === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI;
  const element = parent.appendChild(document.createElementNS(namespace, name));
  element.textContent = text;
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return element;
}

function foldText(text) {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
}

function formatCount(count, noun) {
  return `${count.toLocaleString("en")} ${noun}` + (count === 1 ? "" : "s");
}

function formatShare(share) {
  return `${Number((share * 100).toPrecision(2))}%`;
}

function listPoints(chart) {
  const counts = new Map(chart.periods.map((period, index) => [period, chart.counts[index]]));
  return totals[chart.group].map((total, period) => {
    const count = counts.get(period) ?? 0, [low, high] = intervals[`${count}/${total}`];
    const x = LEFT + (RIGHT - LEFT) * (starts.length > 1 ? period / (starts.length - 1) : 0.5);
    return { period, count, total, share: count / total, low, high, x };
  });
}

// Returns the runs of consecutive complete periods that have tweets.
function splitRuns(points) {
  const runs = [];
  for (const point of points.filter((point) => point.total && !isPartial[point.period])) {
    if (runs.at(-1)?.at(-1).period === point.period - 1) runs.at(-1).push(point);
    else runs.push([point]);
  }
  return runs;
}

function drawChart(card, chart, name) {
  const points = listPoints(chart), runs = splitRuns(points);
  const findMaximum = (items) => items.reduce((maximum, point) => Math.max(maximum, point.share || 0), 0);
  const highs = runs.flat().map((point) => point.high).sort((a, b) => a - b);
  const maximum = Math.max(findMaximum(runs.flat()), highs[highs.length >> 1] ?? 0) || findMaximum(points) || 1;
  const top = Math.min(1, Number((1.5 * maximum).toPrecision(2)));
  const toY = (share) => (BOTTOM - (BOTTOM - TOP) * Math.min(1, share / top)).toFixed(1);
  const toPath = (run, key) => run.map((point) => `${point.x.toFixed(1)},${toY(point[key])}`).join(" ");
  const svg = addElement(card, "svg", "", { viewBox: "0 0 300 114", role: "img", "aria-label": `Share of ${name}` });
  for (const share of [0, top]) {
    addElement(svg, "path", "", { class: "axis", d: `M${LEFT},${toY(share)}H${RIGHT}` });
    addElement(svg, "text", formatShare(share), { x: LEFT - 5, y: toY(share), dy: 3, "text-anchor": "end" });
  }
  addElement(svg, "text", starts[0], { x: LEFT, y: 112 });
  addElement(svg, "text", starts.at(-1), { x: RIGHT, y: 112, "text-anchor": "end" });
  for (const run of runs) {
    const edge = run.length > 1 ? run : [-3, 3].map((offset) => ({ ...run[0], x: run[0].x + offset }));
    addElement(svg, "path", "", { class: "band", d: `M${toPath(edge, "high")} ${toPath([...edge].reverse(), "low")}Z` });
    if (run.length > 1) addElement(svg, "path", "", { class: "line", d: `M${toPath(run, "share")}` });
    else addElement(svg, "circle", "", { class: "isolated", cx: run[0].x, cy: toY(run[0].share), r: 1.8 });
  }
  for (const point of points.filter((point) => point.total && isPartial[point.period])) {
    addElement(svg, "circle", "", { class: "partial", cx: point.x, cy: toY(point.share), r: 2.5 });
  }
  for (const period of chart.alerts) {
    addElement(svg, "path", "", { class: "alert", d: `M${toPath([points[period]], "share")}m0,-4l3.5,7h-7Z` });
  }
  const readout = addElement(card, "p", "", { class: "readout" });
  svg.onpointermove = (event) => {
    const box = svg.getBoundingClientRect(), x = ((event.clientX - box.left) / box.width) * 300;
    const nearest = points.reduce((best, point) => (Math.abs(point.x - x) < Math.abs(best.x - x) ? point : best));
    readout.textContent = describePoint(nearest);
  };
  svg.onpointerleave = () => (readout.textContent = "");
}

function describePoint({ period, count, total, share, low, high }) {
  if (!total) return `${starts[period]}: no tweets`;
  return `${starts[period]}: ${count}/${total}, ${formatShare(share)} (${formatShare(low)}–${formatShare(high)})`;
}

function addCard(chart) {
  const card = addElement(getElement("charts"), "article"), name = chart.term || chart.label;
  addElement(card, "h2", name, { title: name, dir: "auto" });
  const details = [
    chart.term ? chart.label : "any mention",
    groups && (groups[chart.group] || "no group"),
    formatCount(chart.tweets, "tweet"),
    chart.negated && `${chart.negated.toLocaleString("en")} negated`,
    chart.conceptId,
  ].filter(Boolean).join(" · ");
  addElement(card, "p", details, { class: "details", title: details });
  drawChart(card, chart, name);
  if (chart.spellingCount) {
    const list = addElement(card, "details");
    const examples = chart.spellings.slice(0, 5).map(([text]) => text).join(", ");
    addElement(list, "summary", `${formatCount(chart.spellingCount, "spelling")}: ${examples}`);
    const items = chart.spellings.map(([text, count]) => `${text} (${count})`);
    addElement(list, "p", items.join(", ") + (chart.spellingCount > items.length ? ", …" : ""));
  }
}

function showMore() {
  const shownCount = getElement("charts").childElementCount;
  matches.slice(shownCount, shownCount + PAGE_SIZE).forEach(addCard);
  getElement("more").hidden = shownCount + PAGE_SIZE >= matches.length;
}

function applyFilters() {
  const words = foldText(getElement("search").value).split(/\s+/);
  const label = getElement("label").value, group = getElement("group")?.value;
  matches = charts.filter(
    (chart) =>
      words.every((word) => chart.searchText.includes(word)) &&
      (!label || chart.label === label) &&
      (!group || chart.group === Number(group)) &&
      (!getElement("alerts").checked || chart.alerts.length),
  );
  getElement("status").textContent = formatCount(matches.length, "chart");
  getElement("charts").replaceChildren();
  showMore();
}

for (const chart of charts) {
  const spellings = chart.spellings.map(([text]) => text);
  chart.searchText = foldText([chart.term || chart.label, chart.conceptId, ...spellings].join("\n"));
}
for (const label of [...new Set(charts.map((chart) => chart.label))].sort()) {
  addElement(getElement("label"), "option", label, { value: label });
}
for (const index of groups ? Object.keys(totals) : []) {
  addElement(getElement("group"), "option", groups[index] || "no group", { value: index });
}
document.forms[0].oninput = applyFilters;
document.forms[0].onsubmit = (event) => event.preventDefault();
getElement("more").onclick = showMore;
applyFilters();
