import { join } from "node:path";
import { lines, type Place } from "../call.ts";
import { isDependencies } from "../files.ts";
import type { Simulation } from "../simulation.ts";

/** The files under a directory that a tool which respects `.gitignore` would visit. */
export function projectFiles(simulation: Simulation, directory: string): string[] {
  const { disk, git } = simulation;
  const listing =
    simulation.pass === "sparse"
      ? undefined
      : git.ask(directory, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  if (listing === undefined)
    return disk.filesUnder(directory, (path) => isDependencies(path) || path.endsWith("/.git"));
  const names = simulation.followed(lines(listing, "\0"), (name) => [join(directory, name)]);
  return [...new Set(names.map((name) => join(directory, name)))].filter((path) => disk.kind(path) === "file");
}

/** The files that these words name, and the project's files in the directories that they name. */
export function projectFilesAt({ simulation, scope }: Place, words: readonly string[]): string[] {
  return words.flatMap((word) => {
    const path = simulation.disk.resolve(scope.cwd, word, true);
    const kind = path && simulation.disk.kind(path);
    if (path === undefined || kind === "missing") return [];
    return kind === "directory" ? projectFiles(simulation, path) : path;
  });
}
