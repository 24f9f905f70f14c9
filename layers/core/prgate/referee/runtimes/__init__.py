"""The child processes that run judged code. They need no library but wasmtime, as on Lambda."""
