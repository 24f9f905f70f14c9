"""Where judged code runs. On the standard library and wasmtime alone, since the referee function has no more."""
