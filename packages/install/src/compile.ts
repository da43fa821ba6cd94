import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { CliError } from "@abreast/engine";
import { messageOf } from "@abreast/events-v3";
import { version } from "../../../package.json";
import { BUILD_CACHE, BUNDLE_DIR, fingerprint, PACKAGE_ROOT } from "./build-cache.ts";

/** Told what takes long, and what goes wrong without stopping the install. */
export interface Logger {
  info(text: string): void;
  warn(text: string): void;
}

const SOURCES = ["package.json", "apps/cli/bin/*.ts", "apps/cli/src/**/*.ts", "packages/*/src/**/*.{ts,js,css}"];
const REPORT_PAGE = "packages/observe/src/report/page";

/** Machine code starts a quarter sooner than bytecode, but its compiler is experimental: only where our tests ran it. */
const AOT_TESTED_ON = "1.5.0 linux x64";
export const COMPILES_AHEAD = `${Bun.version} ${process.platform} ${process.arch}` === AOT_TESTED_ON;

const STYLES = { "machine code": ["--aot", "--trim"], bytecode: ["--bytecode", "--format=esm", "--splitting"] };
export type Style = keyof typeof STYLES;

/** The hash tells apart two checkouts that carry one version number. */
export function ownVersion(): string {
  if (process.env.ABREAST_BUILD) return process.env.ABREAST_BUILD;
  const hasher = new Bun.CryptoHasher("sha256");
  for (const file of sources()) hasher.update(`${file}\0`).update(readFileSync(join(PACKAGE_ROOT, file)));
  return `${version}+${hasher.digest("hex").slice(0, 12)}`;
}

/** Puts at `output` a hook of this version that `works`: the one compiled before, if it is still there, or a new one. */
export function compileHook(output: string, works: () => boolean, log: Logger): void {
  if (process.env.ABREAST_BUILD) {
    copyFileSync(process.execPath, output);
    return;
  }
  const cached = join(BUILD_CACHE, "hook", `${ownVersion()}-${Bun.version}`);
  if (existsSync(cached)) {
    copyFileSync(cached, output);
    if (works()) return;
    rmSync(cached, { force: true });
  }

  log.info("Compiling the hook, which takes a few seconds, once.");
  const folder = dirname(dirname(output));
  const compile = (style: Style): CliError | undefined => {
    const problem = compileProgram(join(PACKAGE_ROOT, "apps/cli/bin/program.ts"), output, style);
    if (problem) {
      const remedy = `Check that ${folder} has 200 MB free, or install Abreast again.`;
      return new CliError(`Cannot compile the hook: ${problem}`, remedy);
    }
    if (works()) return undefined;
    return new CliError(
      `The compiled hook does not run. A likely cause is Bun's version, ${Bun.version}: macOS kills what some older ones compile.`,
      `Upgrade Bun, and run agents init again. If that does not help, check that programs may run from ${folder}.`,
    );
  };
  const failure = COMPILES_AHEAD && !compile("machine code") ? undefined : compile("bytecode");
  if (failure) throw failure;
  cache(cached, log, (draft) => copyFileSync(output, draft));
}

/** Makes an executable at `output`, and leaves a draft beside it. Gives what went wrong, if anything. */
export function compileProgram(entry: string, output: string, style: Style): string | undefined {
  const built = `${output}.built`;
  const flags = ["--compile", "--no-compile-autoload-dotenv", "--no-compile-autoload-bunfig", "--minify"];
  flags.push(`--define=process.env.ABREAST_BUILD=${JSON.stringify(ownVersion())}`, `--outfile=${built}`);
  flags.push(`--define=process.env.ABREAST_PAGE=${JSON.stringify(JSON.stringify(reportPage()))}`);
  const problem = build(entry, [...flags, ...STYLES[style]], dirname(output));
  // The compiler's many small writes leave the file fragmented in Linux's page cache. A copy starts 2 ms sooner.
  if (!problem) copyFileSync(built, output);
  return problem;
}

/** The script and the style of the report's page, which the compiled program could not bundle from their sources. */
function reportPage(): Record<string, string> {
  const bundle = (name: string): string => {
    const command = [process.execPath, "build", "--config=/dev/null", "--minify", name];
    const { success, stdout, stderr } = Bun.spawnSync(command, { cwd: join(PACKAGE_ROOT, REPORT_PAGE), env: {} });
    if (!success) throw new Error(`Cannot bundle the report's page: ${stderr}`);
    return stdout.toString();
  };
  return { "main.ts": bundle("main.ts"), "style.css": bundle("style.css") };
}

export function bundleStatus(log: Logger): void {
  if (process.env.ABREAST_BUILD) return;
  // Nobody edits an installed copy, and installing another replaces its every file.
  const files = PACKAGE_ROOT.includes("/node_modules/") ? ["package.json"] : sources();
  const bundle = join(BUNDLE_DIR, fingerprint(files));
  if (existsSync(bundle)) return;
  cache(bundle, log, (draft) => {
    // Consola cannot be made bytecode, and is loaded only to report a problem.
    const flags = ["--target=bun", "--minify", "--bytecode", "--external=consola", `--outdir=${draft}`];
    const problem = build(join(PACKAGE_ROOT, "apps/cli/src/command-line/status-entry.ts"), flags, dirname(draft));
    if (problem) throw new Error(problem);
  });
  if (existsSync(bundle)) writeFileSync(`${BUNDLE_DIR}.sources`, files.join("\n"));
}

function sources(): string[] {
  return SOURCES.flatMap((pattern) => [...new Bun.Glob(pattern).scanSync(PACKAGE_ROOT)]).sort();
}

/** Gives what went wrong, if anything. In an empty directory and environment, nothing of the user's shapes the build. */
function build(entry: string, flags: string[], scratch: string): string | undefined {
  const command = [process.execPath, "build", "--config=/dev/null", entry, ...flags];
  const { success, stderr } = Bun.spawnSync(command, { cwd: scratch, env: { HOME: scratch, TMPDIR: scratch } });
  return success ? undefined : stderr.toString().trim() || "the compiler was killed";
}

/** Has `make` write an entry of the build cache, which then replaces the others of its kind. */
function cache(entry: string, log: Logger, make: (draft: string) => void): void {
  let scratch: string | undefined;
  try {
    mkdirSync(dirname(entry), { recursive: true });
    scratch = mkdtempSync(join(BUILD_CACHE, "draft-"));
    make(join(scratch, "entry"));
    // Another user's `init` may have been quicker.
    if (!existsSync(entry)) renameSync(join(scratch, "entry"), entry);
    const others = readdirSync(dirname(entry)).map((name) => join(dirname(entry), name));
    for (const other of others) if (other !== entry) rmSync(other, { recursive: true, force: true });
  } catch (error) {
    log.warn(`Abreast works, but more slowly than it could: ${messageOf(error)}`);
  } finally {
    if (scratch) rmSync(scratch, { recursive: true, force: true });
  }
}
