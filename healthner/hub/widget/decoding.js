// Windows and span decoding, as in the package's `encoding` modules. `settings` is the content of widget.json.

const INVISIBLE_AT_START = /^[\p{Z}\p{Cc}\p{Cf}]*/u;
const INVISIBLE_AT_END = /[\p{Z}\p{Cc}\p{Cf}]*$/u;

// Return each window's start, and the range of subwords for which it has more context than any other.
export function listWindows(length, size) {
  const starts = [];
  for (let start = 0; start < length - size; start += Math.floor((size * 3) / 4)) starts.push(start);
  starts.push(Math.max(0, length - size));
  const boundaries = [0, ...starts.slice(1).map((start, index) => (starts[index] + size + start) >> 1), length];
  return starts.map((start, index) => ({ start, low: boundaries[index], high: boundaries[index + 1] }));
}

function findMaximumIndex(values) {
  return values.indexOf(Math.max(...values));
}

function decodeViterbi(logits, { matrix, start, end }) {
  let scores = logits[0].map((logit, tag) => logit + start[tag]);
  const backpointers = logits.slice(1).map((row) => {
    const sources = row.map((_, tag) => findMaximumIndex(scores.map((score, source) => score + matrix[source][tag])));
    scores = sources.map((source, tag) => scores[source] + matrix[source][tag] + row[tag]);
    return sources;
  });
  const path = [findMaximumIndex(scores.map((score, tag) => score + end[tag]))];
  for (const sources of backpointers.reverse()) path.push(sources[path.at(-1)]);
  return path.reverse();
}

function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

function computeSoftmax(logits) {
  const weights = logits.map((logit) => Math.exp(logit - Math.max(...logits)));
  return weights.map((weight) => weight / sum(weights));
}

// Lower the first subword's probability of being in a mention to the mean of the word's, if that is less.
function poolSubwords(rows, labels) {
  const computeLogOdds = (rows) => {
    const sumTags = (isIncluded) => sum(rows.flatMap((row) => computeSoftmax(row).filter(isIncluded)));
    return Math.log(sumTags((_, tag) => labels[tag]) / sumTags((_, tag) => !labels[tag]));
  };
  const shift = Math.min(0, computeLogOdds(rows) - computeLogOdds([rows[0]]));
  return rows[0].map((logit, tag) => (labels[tag] ? logit + shift : logit));
}

function convertToWords(text, tokens, { continuationPattern, poolsSubwords, labels }) {
  const continuation = new RegExp(continuationPattern, "uy");
  const words = [];
  for (const { start, end, logits } of tokens) {
    const word = words.at(-1);
    continuation.lastIndex = start;
    if (start < word?.end || (start === word?.end && continuation.test(text))) {
      word.end = end;
      word.rows.push(logits);
    } else words.push({ start, end, rows: [logits] });
  }
  return words.map((word) => ({ ...word, logits: poolsSubwords ? poolSubwords(word.rows, labels) : word.rows[0] }));
}

function buildSpan(text, tokens, label, minStart) {
  let start = Math.max(tokens[0].start, minStart);
  let { end } = tokens.at(-1);
  // SentencePiece has subwords such as `2.` and `19)`, whose punctuation is not part of the mention.
  const lastSubword = text.slice(tokens.at(-1).start, end);
  const trailingMark = text.slice(start, end).includes("(") ? /\d[.,:;!?]$/ : /\d[.,:;!?)]$/;
  if (trailingMark.test(lastSubword)) end -= 1;
  start += text.slice(start, end).match(INVISIBLE_AT_START)[0].length;
  end -= text.slice(start, end).match(INVISIBLE_AT_END)[0].length;
  return { start, end, label, score: sum(tokens.map((token) => token.probability)) / tokens.length };
}

export function decodeSpans(text, offsets, logits, settings) {
  let tokens = offsets.map(([start, end], index) => ({
    start,
    end,
    logits: logits[index].map((logit, tag) => logit - settings.logitBiases[tag]),
  }));
  if (settings.continuationPattern) tokens = convertToWords(text, tokens, settings);
  if (!tokens.length) return [];
  const path = decodeViterbi(tokens.map((token) => token.logits), settings.transitions);
  const groups = [];
  path.forEach((tag, index) => {
    const token = tokens[index];
    token.probability = computeSoftmax(token.logits)[tag];
    if (index && settings.continuations[path[index - 1]][tag]) groups.at(-1).tokens.push(token);
    else if (settings.labels[tag]) groups.push({ label: settings.labels[tag], tokens: [token] });
  });
  const spans = [];
  for (const group of groups) {
    const span = buildSpan(text, group.tokens, group.label, spans.at(-1)?.end ?? 0);
    if (span.start < span.end) spans.push(span);
  }
  return spans.filter((span) => span.score >= settings.minScore);
}
