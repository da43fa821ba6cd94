// bun run build [PLATFORM...]: standalone executables in dist/, which need neither Bun nor Node.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { compile } from "../packages/install/src/compile.ts";

const PLATFORMS = ["linux-x64", "linux-arm64", "darwin-x64", "darwin-arm64"];
const DIST = join(import.meta.dir, "../dist");

const asked = process.argv.slice(2);
if (asked.some((platform) => !PLATFORMS.includes(platform))) {
  console.error(`Usage: bun run build [${PLATFORMS.join("] [")}]`);
  process.exit(2);
}

mkdirSync(DIST, { recursive: true });
const scratch = mkdtempSync(join(tmpdir(), "abreast-build-"));
try {
  for (const platform of asked.length > 0 ? asked : PLATFORMS) {
    const output = join(DIST, `agents-${platform}`);
    // Machine code is experimental, so it is made only where it can be tried.
    const problem =
      platform === `${process.platform}-${process.arch}`
        ? compile(output, "machine code")
        : compile(output, "bytecode", { target: { name: `bun-${platform}`, runtime: fetchRuntime(platform) } });
    if (problem) throw new Error(`Cannot build for ${platform}: ${problem}`);
    console.log(output);
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}

/** That platform's build of this release of Bun, through the package manager and so from the configured registry. */
function fetchRuntime(platform: string): string {
  const name = `@oven/bun-${platform.replace("arm64", "aarch64")}`;
  writeFileSync(join(scratch, "package.json"), "{}");
  const command = [process.execPath, "add", "--os=*", "--cpu=*", `${name}@${Bun.version}`];
  const { success, stderr } = Bun.spawnSync(command, { cwd: scratch });
  if (!success) throw new Error(`Cannot fetch ${name}: ${stderr}`);
  return join(scratch, "node_modules", name, "bin/bun");
}
