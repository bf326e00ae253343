// Subwords with their offsets in the typed text, which the JavaScript tokenizer does not give.
// Offsets count UTF-16 units.

// A variation selector is a mark that does not combine.
const CHARACTER_WITH_MARKS = /.[^\P{M}\uFE00-\uFE0F]*/gsu;
const WORD_START_MARKER = /^[▁Ġ]/u;

// `source.origins` has the range of the typed text for each unit of `source.text`. A replacement gets the range of its
// complete match, or else of that match's last character.
function replaceTracked(source, pattern, getReplacement, coversMatch = true) {
  const origins = [];
  let consumed = 0;
  const text = source.text.replace(pattern, (match, ...details) => {
    const index = details.find((detail) => typeof detail === "number");
    const replacement = getReplacement(match);
    if (replacement !== match) {
      const last = source.origins[index + match.length - 1] ?? [0, 0];
      const range = coversMatch ? [source.origins[index][0], last[1]] : last;
      origins.push(...source.origins.slice(consumed, index), ...Array(replacement.length).fill(range));
      consumed = index + match.length;
    }
    return replacement;
  });
  return { text, origins: origins.concat(source.origins.slice(consumed)) };
}

function listSteps(component, key) {
  return component?.[key]?.flatMap((step) => listSteps(step, key)) ?? (component ? [component] : []);
}

function normalizeTracked(tokenizer, text) {
  const origins = [];
  for (const character of text) {
    origins.push(...Array(character.length).fill([origins.length, origins.length + character.length]));
  }
  let tracked = { text, origins };
  for (const step of listSteps(tokenizer.normalizer, "normalizers")) {
    tracked = step.pattern
      ? replaceTracked(tracked, step.pattern, () => step.config.content, "String" in step.config.pattern)
      : replaceTracked(tracked, CHARACTER_WITH_MARKS, (character) => step.normalize(character));
  }
  // A byte-level vocabulary spells each byte as one character.
  const bytes = listSteps(tokenizer.pre_tokenizer, "tokenizers").find((step) => step.byte_encoder);
  const spellBytes = (character) =>
    Array.from(new TextEncoder().encode(character), (byte) => bytes.byte_encoder[byte]).join("");
  return bytes ? replaceTracked(tracked, /./gsu, spellBytes) : tracked;
}

// Return the `ids` and the `offsets` of the subwords of `text`, without special tokens.
export function encodeWithOffsets(tokenizer, text) {
  const { ids, tokens } = tokenizer.encode(text, { add_special_tokens: false });
  const { text: normalized, origins } = normalizeTracked(tokenizer, text);
  const { unk_token: unknownToken, config } = tokenizer.model;
  const prefix = config.continuing_subword_prefix;
  let cursor = 0;
  const offsets = tokens.map((token, index) => {
    const rest = normalized.slice(cursor);
    const isContinuation = prefix && token.startsWith(prefix);
    let spelling = isContinuation ? token.slice(prefix.length) : token.replace(WORD_START_MARKER, "");
    if (token === unknownToken) spelling = tokenizer.pre_tokenizer(rest.match(/\S+/)?.[0] ?? "")[0] ?? "";
    // A word-start marker on its own shares the offsets of its word's first character. A further space has no width.
    const isWordStart = !spelling && !/^[▁ĠĊĉč]/u.test(tokens[index + 1] ?? "▁");
    const wordStart = isWordStart ? rest.search(/[^\sĠĊĉč]/) : -1;
    if (wordStart >= 0) return origins[cursor + wordStart];
    const skipped = rest.indexOf(spelling || token);
    if (skipped >= 0) cursor += skipped + (spelling || token).length;
    const end = origins[cursor - 1]?.[1] ?? 0;
    return [spelling && skipped >= 0 ? origins[cursor - spelling.length][0] : end, end];
  });
  return { ids, offsets };
}
