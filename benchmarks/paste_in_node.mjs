// Runs one witness in Node on one version, and prints the result as the referee would show it.
// Standard input holds the version's modules and the witness. The code runs with no sandbox.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { isBuiltin } from "node:module";
import { pathToFileURL } from "node:url";

const { tools, guest, folder, modules, hidden, setup, call } = JSON.parse(readFileSync(0, "utf8"));
const esbuild = createRequire(`${tools}/`)("esbuild");
const ABSENT = "const p = new Proxy(function () {}, { get: (_, k) => k === Symbol.toPrimitive ? () => '' : k === 'then' ? undefined : p, apply: () => p, construct: () => p, getPrototypeOf: () => new Proxy({}, { get: () => p }) }); module.exports = p;";

// The referee's own table resolves the imports, in place of an install and a build.
const resolver = {
  name: "resolver",
  setup(build) {
    build.onResolve({ filter: /./ }, ({ path, importer }) => {
      if (path.startsWith(guest) || importer.startsWith(guest)) return undefined;
      const from = modules[importer.slice(folder.length + 1)];
      const own = Object.keys(modules).find((name) => `./${name.replace(/(?<=.[^/])@[^/]+/, "")}` === path || `./${name}` === path);
      const found = from ? from.imports[path] : own;
      if (found === "") return { errors: [{ text: `Cannot find module '${path}'` }] };
      if (found) return { path: `${folder}/${found}` };
      return isBuiltin(path) ? { path, external: true } : { path, namespace: "absent" };
    });
    build.onLoad({ filter: /./, namespace: "absent" }, () => ({ contents: ABSENT }));
  },
};

const lines = call.split("\n");
const last = lines.findLastIndex((_, i) => i === 0 || /;$/.test(lines[i - 1]) && parses(lines.slice(i).join("\n")));
function parses(text) {
  try {
    return Boolean(new (async () => {}).constructor(`return (${text})`));
  } catch {
    return false;
  }
}
const contents = `
  import { describeError, describeResult, forDisplay } from "${guest}/execute/describe.ts";
  const $rules = { hidden: new Set(${JSON.stringify(hidden)}), isEngineError: () => false };
  let $printed = "", $text;
  const $write = process.stdout.write.bind(process.stdout);
  try {
    ${setup}
    process.stdout.write = (text) => Boolean(($printed += text) || true);
    ${lines.slice(0, last).join("\n")}
    const $result = (${lines.slice(last).join("\n")});
    $text = $result instanceof Promise ? \`Promise { \${await describeResult(await $result, $rules)} }\` : await describeResult($result, $rules);
  } catch (error) {
    $text = "throws " + describeError(error, $rules);
  }
  $write("\\0" + ($printed ? \`prints \${JSON.stringify($printed)}, then \` : "") + forDisplay($text));
  process.exit();`;
const outfile = `${folder}/witness.mjs`;
try {
  await esbuild.build({
    stdin: { contents, resolveDir: folder },
    bundle: true,
    format: "esm",
    platform: "node",
    target: "node20",
    jsx: "automatic",
    loader: { ".js": "jsx" },
    keepNames: true,
    logLevel: "silent",
    banner: { js: 'import { createRequire as $require } from "node:module"; const require = $require(import.meta.url), __dirname = ".", __filename = "witness.mjs";' },
    plugins: [resolver],
    outfile,
  });
} catch (error) {
  console.log(`\0throws ${error.errors?.[0]?.text}`);
  process.exit();
}
await import(pathToFileURL(outfile));
