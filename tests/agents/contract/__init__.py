"""One contract for every real agent, driven through the engine and checked by its effects."""
