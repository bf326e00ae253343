"""The LLM client, its cache, the prompts, and the parser of its replies."""
