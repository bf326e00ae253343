// The model, run by ONNX Runtime in the visitor's browser. Loading downloads files, and tagging makes no request.

import { Tokenizer } from "@huggingface/tokenizers";
import { InferenceSession, Tensor } from "onnxruntime-web";
import { encodeWithOffsets } from "./alignment.js";
import { decodeSpans, listWindows } from "./decoding.js";

async function fetchFile(name) {
  const response = await fetch(name);
  if (!response.ok) throw new Error(`${name}: status ${response.status}`);
  return response;
}

// Return a function from a text to its spans, whose offsets count UTF-16 units.
export async function loadTagger() {
  const [settings, tokenizer, session] = await Promise.all([
    fetchFile("widget.json").then((response) => response.json()),
    fetchFile("tokenizer.json").then(async (response) => new Tokenizer(await response.json(), {})),
    fetchFile("model.onnx").then(async (response) => InferenceSession.create(await response.arrayBuffer())),
  ]);
  const { prefixIds, suffixIds, contentLength, labels } = settings;

  return async function findSpans(text) {
    const { ids, offsets } = encodeWithOffsets(tokenizer, text);
    const logits = [];
    for (const { start, low, high } of listWindows(ids.length, contentLength)) {
      const windowIds = [...prefixIds, ...ids.slice(start, start + contentLength), ...suffixIds];
      const input = new Tensor("int64", BigInt64Array.from(windowIds, BigInt), [1, windowIds.length]);
      const { data } = (await session.run({ input_ids: input })).logits;
      for (let index = low; index < high; index++) {
        const row = index - start + prefixIds.length;
        logits.push(Array.from(data.subarray(row * labels.length, (row + 1) * labels.length)));
      }
    }
    return decodeSpans(text, offsets, logits, settings);
  };
}
