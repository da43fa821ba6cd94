import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { type Rig, write } from "../support/rig.ts";

export const MODULES = ["billing", "cart", "catalog", "orders", "shipping", "users"];
export const FUNCTIONS_IN_MODULE = 8;

/** A small TypeScript project with real tests, a real formatter and two scripts. */
export function makeProject(rig: Rig): { path: string; hook: string } {
  const repository = rig.repository(1);
  const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;
  const files = {
    ".gitignore": "node_modules\n",
    "package.json": json({ name: "shop", scripts: { test: "bun test", format: "biome format --write ." } }),
    "biome.json": json({ files: { includes: ["src/*.ts", "test/*.ts"] }, formatter: { indentStyle: "space" } }),
    "CHANGELOG.md": "# Changes\n\n- The first version.\n",
    "NOTES.md": "# Notes\n",
    "scripts/build.sh": "cat src/*.ts | wc -l\n",
    "scripts/generate.sh": `mkdir -p schemas && echo "{ \\"of\\": \\"$1\\" }" > "\${2:-schemas/$1.json}"\n`,
    "src/flags.json": json({ checkout: true }),
    "src/index.ts": MODULES.map((name) => `export { ${name}0 } from "./${name}.ts";\n`).join(""),
    ...Object.fromEntries(MODULES.map((name) => [`src/${name}.ts`, moduleText(name)])),
  };
  for (const [path, text] of Object.entries(files)) write(join(repository.path, path), text);
  mkdirSync(join(repository.path, "node_modules/.bin"), { recursive: true });
  symlinkSync(join(import.meta.dir, "../../node_modules/.bin/biome"), join(repository.path, "node_modules/.bin/biome"));
  rig.run({ command: "chmod +x scripts/* && git add -A && git commit -qm Shop", cwd: repository.path });
  return repository;
}

function moduleText(name: string): string {
  const one = (at: number): string => `export function ${name}${at}(n: number) {\n  return n + ${at};\n}\n`;
  return Array.from({ length: FUNCTIONS_IN_MODULE }, (_, at) => one(at)).join("\n");
}
