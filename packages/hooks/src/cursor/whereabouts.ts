import { dirname, resolve } from "node:path";
import type { Host } from "../adapter.ts";
import { distinct } from "../fields.ts";
import type { Payload } from "./payload.ts";

export interface CursorPlace {
  cwd: string;
  /** The file that a file tool names. */
  file: string | undefined;
  places: string[];
}

/** Cursor often gives no `cwd`, and lists a workspace's roots in no useful order. */
export function whereabouts(payload: Payload, host: Host): CursorPlace {
  const absolute = (from: string, path: string) => resolve(from, fromWindows(path));
  const roots = distinct(payload.workspace_roots ?? []).map((root) => absolute(host.cwd, root));
  // Each root runs its own hooks, so where this hook runs tells which root it speaks for.
  const own = distinct([host.env.CURSOR_PROJECT_DIR, host.cwd]).map((folder) => absolute(host.cwd, folder));
  const home = own.find((folder) => roots.includes(folder)) ?? (roots.length === 1 ? roots[0] : own[0]) ?? host.cwd;

  const input = payload.tool_input;
  const cwd = absolute(home, input?.cwd ?? input?.working_directory ?? payload.working_directory ?? payload.cwd ?? ".");
  const named = input?.file_path ?? input?.notebook_path ?? input?.path;
  const file = named && absolute(cwd, named);
  return { cwd, file, places: distinct([file && dirname(file), cwd, home, ...roots, ...own]) };
}

/** On Windows Abreast runs under WSL, where `/c:/repo` and `c:\repo` are both `/mnt/c/repo`. */
function fromWindows(path: string): string {
  const [, drive, rest = ""] = /^\/?([a-z]):([\\/].*)?$/is.exec(path) ?? [];
  return drive ? `/mnt/${drive.toLowerCase()}${rest.replaceAll("\\", "/")}` : path;
}
