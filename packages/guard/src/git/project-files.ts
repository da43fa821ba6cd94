import { join } from "node:path";
import { lines } from "../call.ts";
import { isDependencies } from "../files.ts";
import type { Simulation } from "../simulation.ts";

/** The files under a directory that a tool which respects `.gitignore` would visit. */
export function projectFiles(simulation: Simulation, directory: string): string[] | undefined {
  const listing = simulation.git(directory, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  if (listing === undefined) return simulation.disk.filesUnder(directory, isDependencies);
  const paths = new Set(lines(listing, "\0").map((name) => join(directory, name)));
  return [...paths].filter((path) => simulation.disk.kind(path) === "file");
}
