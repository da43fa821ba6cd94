// Compiling the hook takes a second, so the machines of one test run share the first one's binary.
import { existsSync, linkSync, mkdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

const KEPT = join(tmpdir(), `abreast-hook-${process.pid}`);

export function keepHook({ hook }: { hook: string }): void {
  if (!existsSync(KEPT)) linkSync(hook, KEPT);
}

export function shareHook({ hook }: { hook: string }): void {
  if (!existsSync(KEPT) || existsSync(hook)) return;
  mkdirSync(dirname(hook), { recursive: true });
  linkSync(KEPT, hook);
}

export function dropHook(): void {
  rmSync(KEPT, { force: true });
}
