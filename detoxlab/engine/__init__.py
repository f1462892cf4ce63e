"""The shared-context engine: many continuations of a context pay for that context once."""
