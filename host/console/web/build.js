// Bundles src into ../dist, with the licences of the libraries that end up in the bundle.
import { copyFile, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { build } from "esbuild";

const outdir = "../dist";
// Dagre ships with its graph library compiled in.
const compiledIn = ["node_modules/@dagrejs/graphlib"];

await rm(outdir, { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: [
    { in: "src/main.tsx", out: "console" },
    { in: "src/main.css", out: "console" },
  ],
  outdir,
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome123", "firefox126", "safari18"],
  legalComments: "none",
  banner: { js: "/*! Third-party licences: licenses.txt */" },
  metafile: true,
  logLevel: "warning",
});
await copyFile("src/icon.svg", `${outdir}/icon.svg`);

const bundled = Object.keys(metafile.inputs).flatMap((path) => path.match(/^node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []);
const folders = [...new Set([...bundled, ...compiledIn])].sort();
await writeFile(`${outdir}/licenses.txt`, (await Promise.all(folders.map(notice))).join("\n\n"));

async function notice(folder) {
  const { name, version } = JSON.parse(await readFile(`${folder}/package.json`, "utf8"));
  const file = (await readdir(folder)).sort().find((entry) => /^licen[cs]e/i.test(entry));
  if (!file) throw new Error(`${name} has no licence file to ship with the bundle`);
  const text = await readFile(`${folder}/${file}`, "utf8");
  return `=== ${name} ${version} ===\n\n${text.replaceAll("\r\n", "\n").trim()}\n`;
}
