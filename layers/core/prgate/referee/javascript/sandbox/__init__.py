"""The two WebAssembly engines: esbuild compiles each file, and QuickJS runs it."""
