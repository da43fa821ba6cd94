import type { Place } from "../call.ts";
import { kindAt, listed } from "../files.ts";
import { MAX_WALK_ENTRIES } from "../limits.ts";
import { Pattern } from "../pattern.ts";
import { isKnown, UNKNOWN } from "../unknown.ts";
import { unmark } from "./marks.ts";

function isGlob(marked: string): boolean {
  const active = marked.replace(/\\./gs, "");
  return /[*?]|[+@!]\(/.test(active) || (active.includes("[") && active.lastIndexOf("]") > active.indexOf("["));
}

/** The paths that marked text matches. It reads the modelled disk, which has the files that the line has made so far. */
export function expandGlob(marked: string, place: Place): string[] {
  const { simulation, scope } = place;
  if (!isGlob(marked) || scope.options.has("noglob")) return [unmark(marked)];
  if (simulation.textOnly || !isKnown(marked) || (!marked.startsWith("/") && !isKnown(scope.cwd))) {
    return [unmark(marked) + UNKNOWN];
  }
  const recursive = scope.options.has("globstar") || scope.text("SHELL")?.endsWith("zsh") === true;
  const paths = matchPaths(marked, place, recursive);
  if (!paths) return [UNKNOWN];
  if (paths.length > 0) return listed(place, paths);
  return scope.options.has("nullglob") ? [] : [unmark(marked)];
}

/** Undefined when there are too many. `recursive` lets `**` cross directories. */
export function matchPaths(marked: string, place: Place, recursive: boolean): string[] | undefined {
  const segments = marked.split("/");
  let paths = [""];
  for (const [at, segment] of segments.entries()) {
    const last = at === segments.length - 1;
    if (recursive && segment === "**") {
      // The loop reaches the directories that it adds.
      for (const path of paths) {
        for (const child of children(path, "*", place)) {
          if (kindAt(place, child, false) === "directory") paths.push(`${child}/`);
        }
        if (paths.length > MAX_WALK_ENTRIES) return undefined;
      }
      if (last) paths = paths.flatMap((path) => children(path, "*", place));
      continue;
    }
    paths = paths.flatMap((path) => (isGlob(segment) ? children(path, segment, place) : path + unmark(segment)));
    if (!last) paths = paths.map((path) => `${path}/`).filter((path) => kindAt(place, path, true) === "directory");
    if (paths.length > MAX_WALK_ENTRIES) return undefined;
  }
  return paths.filter((path) => (kindAt(place, path, false) ?? "missing") !== "missing").sort();
}

function children(prefix: string, pattern: string, { simulation, scope }: Place): string[] {
  const directory = simulation.disk.resolve(scope.cwd, prefix || ".", true);
  if (directory === undefined) return [];
  const matcher = new Pattern(pattern, scope.options.has("nocaseglob"));
  const hidden = pattern.startsWith(".") || scope.options.has("dotglob");
  const names = simulation.disk
    .list(directory)
    .filter((name) => (hidden || !name.startsWith(".")) && matcher.test(name));
  return names.map((name) => prefix + name);
}
