// A login shell may set PATH afresh, as Debian's does, and then finds neither `agents` nor the Bun that runs it.
import { homedir } from "node:os";
import { join } from "node:path";
import { draftFile } from "@abreast/events-v3";
import { version } from "../../../package.json";
import { PACKAGE_ROOT } from "./build-cache.ts";
import { shellQuoted } from "./command.ts";

const LAUNCHER_FROM_HOME = ".local/share/abreast/agents";
const PROFILE_TIMEOUT_MS = 10_000;

export function runsInLoginShell(cli: string, cwd: string): boolean {
  const shell = ["/bin/sh", "-c", 'exec "$0" -lc "$1"', process.env.SHELL || "sh", `${cli} --version`];
  return Bun.spawnSync(shell, { cwd, timeout: PROFILE_TIMEOUT_MS }).stdout.includes(version);
}

/** Writes a script that runs the CLI whatever PATH holds, and gives the command for it. */
export function installLauncher(): string {
  // Not the running Bun's own path, which may hold its version.
  const bun = Bun.which("bun") ?? process.execPath;
  const words = [bun, "--no-env-file", "--config=/dev/null", join(PACKAGE_ROOT, "apps/cli/bin/agents.ts")];
  const program = process.env.ABREAST_BUILD ? [process.execPath] : words;
  const script = `#!/bin/sh\nexec ${program.map(shellQuoted).join(" ")} "$@"\n`;
  draftFile(join(homedir(), LAUNCHER_FROM_HOME), script, { mode: 0o755, flush: true }).commit();
  return `~/${LAUNCHER_FROM_HOME}`;
}
