import * as fs from "node:fs";
import { join } from "node:path";
import { systemDisk } from "@abreast/events-v3";
import { BUILD_CACHE, PACKAGE_ROOT } from "../../packages/install/src/build-cache.ts";
import { compileProgram, ownVersion } from "../../packages/install/src/compile.ts";

const PROGRAMS = join(BUILD_CACHE, "tests");
const LOCK_TIMEOUT_MS = 300_000;
/** A test that began before the sources last changed may still be running an earlier program. */
const KEPT_PROGRAMS = 3;

/** The hook and the commands as bytecode, which compiles in seconds, and only once for each state of the sources. */
export function testProgram(): string {
  const program = join(PROGRAMS, ownVersion(), "agents");
  if (fs.existsSync(program)) return program;
  fs.mkdirSync(PROGRAMS, { recursive: true });
  const lock = systemDisk.lock(`${PROGRAMS}.lock`, Date.now() + LOCK_TIMEOUT_MS);
  if (!lock) throw new Error("Another test has not finished compiling the program.");
  try {
    if (!fs.existsSync(program)) compile(program);
    return program;
  } finally {
    lock.release();
  }
}

function compile(program: string): void {
  const folders = fs.readdirSync(PROGRAMS).map((name) => join(PROGRAMS, name));
  folders.sort((a, b) => fs.statSync(b).mtimeMs - fs.statSync(a).mtimeMs);
  for (const folder of folders.slice(KEPT_PROGRAMS - 1)) fs.rmSync(folder, { recursive: true });

  const draft = `${program}.draft`;
  fs.mkdirSync(join(program, ".."), { recursive: true });
  const problem = compileProgram(join(PACKAGE_ROOT, "apps/cli/bin/program.ts"), draft, "bytecode");
  if (problem) throw new Error(problem);
  fs.rmSync(`${draft}.built`);
  fs.renameSync(draft, program);
}
