import { join } from "node:path";
import { lines } from "../call.ts";
import { isDependencies } from "../files.ts";
import type { World } from "../world.ts";

/** The files under a directory that a tool which respects `.gitignore` would visit. */
export function projectFiles(world: World, directory: string): string[] | undefined {
  const listing = world.git(directory, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  if (listing === undefined) return world.disk.filesUnder(directory, isDependencies);
  const paths = new Set(lines(listing, "\0").map((name) => join(directory, name)));
  return [...paths].filter((path) => world.disk.kind(path) === "file");
}
