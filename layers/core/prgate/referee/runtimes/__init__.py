"""Where judged code runs. It needs wasmtime alone, since the referee function has no other library."""
