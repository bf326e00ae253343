"""An OpenAI-compatible server that gives a well-formed reply to each built-in prompt."""

import hashlib
import json
import random
import re
import threading

API_KEY = "sk-onlyForTheLoopbackServer"
# The LLM caches in tests/fixtures are keyed by this name.
MODEL_NAME = "tidy"
TERMS = {
    "disease": ["measles", "gout", "lupus", "shingles", "malaria", "eczema", "scurvy"],
    "drug": ["ibuprofen", "insulin", "warfarin", "codeine", "lithium", "valium"],
}
_FILLER_WORDS = (
    "today again honestly week doctor tired mum said really morning night since finally still clinic".split()
)


def generate_reply(messages, rng):
    system_prompt, prompt = messages[0]["content"], messages[-1]["content"]
    categories = {term: category for category, terms in TERMS.items() for term in terms}
    if "one general noun" in system_prompt:
        return "drug" if "aspirin" in prompt else "disease"
    if "You list terms" in system_prompt:
        return ", ".join(rng.sample(terms := TERMS["drug" if "drug" in prompt else "disease"], len(terms)) + ["banana"])
    if "what kind of thing" in system_prompt:
        return (categories | {"rickets": "deficiency", "deficiency": "disease"}).get(prompt, "fruit")
    if "copy every term" in system_prompt:
        return "; ".join(term for term in [*categories, "rickets"] if term in prompt.lower()) or "none"
    if "You moderate" in system_prompt:
        return "abusive" if "serves you right" in prompt else "harmless"
    if "substitutes" in system_prompt:
        return rng.choice(TERMS["drug" if "Another drug" in prompt else "disease"])
    terms = re.split("Terms: |word for word: ", prompt)[-1].split("; ")
    return " ".join([*rng.sample(_FILLER_WORDS, 4), " and ".join(terms), *rng.sample(_FILLER_WORDS, 3)])


def generate_json_reply(messages, schema, rng):
    def classify_term(term):
        return next((category for category, terms in TERMS.items() if term in terms), "other")

    properties = schema["properties"]
    if "tweet" in properties:
        tweet, kinds = generate_reply(messages, rng), properties["entities"]["properties"]
        entities = {kind: [term for term in TERMS.get(kind, ()) if term in tweet] for kind in kinds}
        return json.dumps({"tweet": tweet, "entities": entities})
    return json.dumps(
        {key: value["enum"][0] if len(value["enum"]) == 1 else classify_term(key) for key, value in properties.items()}
    )


def is_tweet_request(request):
    return "You write realistic" in request["messages"][0]["content"]


def get_schema(request):
    return request.get("response_format", {}).get("json_schema", {}).get("schema")


class MockLlm:
    def __init__(self):
        self.url, self.requests, self._lock = None, [], threading.Lock()
        # Takes a request's number and its JSON. It may return a reply text or a response tuple, to replace the default.
        self.override_response = lambda number, request: None
        # The number of requests that the account can pay for.
        self.quota = None
        # Otherwise it ignores `response_format`, as `transformers serve` does.
        self.obeys_json_schema = False
        # The style is "field", as in Ollama; "tags"; or "closing tag", if the chat template has the opening one.
        self.reasoning_tokens, self.reasoning_style = 0, "field"

    def __call__(self, method, path, headers, content):
        request = json.loads(content)
        with self._lock:
            self.requests.append(request)
            number, repeat_count = len(self.requests), self.requests.count(request)
        if headers["Authorization"] != f"Bearer {API_KEY}":
            return 401, {"error": {"message": f"Invalid key: {headers['Authorization']}"}}, {}
        if request["model"] != MODEL_NAME:
            return 404, {"error": {"message": "No such model"}}, {}
        override = self.override_response(number, request)
        if isinstance(override, tuple):
            return override
        if self.quota is not None and number > self.quota:
            error = {"message": "You exceeded your current quota.", "type": "insufficient_quota"}
            return 429, {"error": error | {"code": "insufficient_quota"}}, {"retry-after-ms": 1}
        rng = random.Random(hashlib.sha256(content + str(repeat_count).encode()).digest())
        if override is not None:
            answer = override
        elif self.obeys_json_schema and get_schema(request):
            answer = generate_json_reply(request["messages"], get_schema(request), rng)
        else:
            answer = generate_reply(request["messages"], rng)
        return self._add_reasoning(answer, request) if self.reasoning_tokens else make_completion(answer)

    def _add_reasoning(self, answer, request):
        """Reasoning counts against the limit, and a reply that is truncated inside it has no answer."""
        is_truncated = (request.get("max_tokens") or request["max_completion_tokens"]) <= self.reasoning_tokens
        if request.get("reasoning_effort") == "none":
            return make_completion(answer)
        reasoning, finish_reason = "Let me see. Perhaps gout fits here. But then", "length" if is_truncated else "stop"
        if self.reasoning_style == "field":
            return make_completion("" if is_truncated else answer, finish_reason, reasoning=reasoning)
        text = "<think>" * (self.reasoning_style == "tags") + reasoning + f"</think>{answer}" * (not is_truncated)
        return make_completion(text, finish_reason)


def make_completion(text, finish_reason="stop", **message_fields):
    message = {"role": "assistant", "content": text, **message_fields}
    choice = {"index": 0, "finish_reason": finish_reason, "message": message}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 5}}, {}
