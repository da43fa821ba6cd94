import { copyFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { ownVersion, PACKAGE_ROOT } from "./origin.ts";

/** What has been compiled from this copy of the package. Any of it may be deleted, and it goes with the package. */
export const BUILD_CACHE = join(PACKAGE_ROOT, "node_modules/.cache/abreast");

const PROGRAM = "apps/cli/bin/program.ts";
const REPORT_PAGE = "packages/observe/src/report/page";

/** Best first. Machine code starts a quarter sooner than bytecode, but its compiler is experimental. */
export const STYLES = ["machine code", "bytecode"] as const;
export type Style = (typeof STYLES)[number];

const FLAGS: Record<Style, string[]> = {
  "machine code": ["--aot", "--trim"],
  bytecode: ["--bytecode", "--format=esm", "--splitting"],
};

interface Options {
  /** From the package's root. By default, the hook and the commands. */
  entry?: string;
  /** To compile for another platform: Bun's name for it, and its build of Bun. */
  target?: { name: string; runtime: string };
}

/** Makes an executable at `output`. Gives what went wrong, if anything. */
export function compile(output: string, style: Style, { entry = PROGRAM, target }: Options = {}): string | undefined {
  const draft = `${output}.draft`;
  const page = { "main.ts": bundleOf("main.ts"), "style.css": bundleOf("style.css") };
  const { success, stderr } = build(dirname(output), [
    join(PACKAGE_ROOT, entry),
    ...["--compile", "--no-compile-autoload-dotenv", "--no-compile-autoload-bunfig", ...FLAGS[style]],
    ...(target ? [`--target=${target.name}`, `--compile-executable-path=${target.runtime}`] : []),
    `--define=process.env.ABREAST_BUILD=${JSON.stringify(ownVersion())}`,
    `--define=process.env.ABREAST_PAGE=${JSON.stringify(JSON.stringify(page))}`,
    `--outfile=${draft}`,
  ]);
  if (!success) return stderr.toString().trim() || "the compiler was killed";
  // The compiler's many small writes leave the file fragmented in Linux's page cache. A copy starts 2 ms sooner.
  copyFileSync(draft, output);
  rmSync(draft);
  return undefined;
}

/** The script or the style of the report's page, which the compiled program could not bundle from its source. */
function bundleOf(name: string): string {
  const { success, stdout, stderr } = build(join(PACKAGE_ROOT, REPORT_PAGE), [name]);
  if (!success) throw new Error(`Cannot bundle the report's page: ${stderr}`);
  return stdout.toString();
}

/** With no configuration and an empty environment, nothing of the user's shapes the build. */
function build(cwd: string, args: string[]) {
  const command = [process.execPath, "build", "--config=/dev/null", "--minify", ...args];
  return Bun.spawnSync(command, { cwd, env: { HOME: cwd, TMPDIR: cwd } });
}
