import type { Place } from "../call.ts";
import { kindAt, listed } from "../files.ts";
import { Pattern } from "../pattern.ts";
import { isKnown, UNKNOWN } from "../unknown.ts";
import { unmark } from "./marks.ts";
import { isZsh, splitQualifiers } from "./zsh.ts";

function isGlob(marked: string): boolean {
  const active = marked.replace(/\\./gs, "");
  return /[*?]|[+@!]\(/.test(active) || (active.includes("[") && active.lastIndexOf("]") > active.indexOf("["));
}

/** The paths that marked text matches. It reads the modelled disk, which has the files that the line has made so far. */
export function expandGlob(word: string, place: Place): string[] {
  const { simulation, scope } = place;
  // In zsh's extended globs, `^x` and `~x` leave paths out. Without them a glob reaches no fewer.
  // A user's zsh may have them on, and in bash nobody means `src/^a.ts` or `*~a.ts` to the letter.
  const extended = (scope.options.has("extendedglob") ? /[*^]/ : /\w\/\^[^/]+$|\*[^/]*(?<!\\)~\w/).test(word);
  const marked = extended ? word.replace(/(?<=^|\/)\^[^/]*/g, "*").replace(/(?<=.)~.*/, "") : word;
  if (!isGlob(marked) || scope.options.has("noglob")) return [unmark(marked)];
  if (simulation.textOnly || !isKnown(marked) || (!marked.startsWith("/") && !isKnown(scope.cwd))) {
    return [unmark(marked) + UNKNOWN];
  }
  const { glob, qualifiers } = splitQualifiers(marked, scope);
  const recursive = scope.options.has("globstar") || isZsh(scope);
  const paths = qualifiers === undefined ? matchPaths(glob, place, recursive) : matchQualified(glob, qualifiers, place);
  if (paths.length > 0) return listed(place, paths);
  return scope.options.has("nullglob") || qualifiers?.includes("N") ? [] : [unmark(word)];
}

/** Only the qualifiers for files and for directories are followed. Any other may let every path through. */
function matchQualified(glob: string, qualifiers: string, place: Place): string[] {
  const scope = place.scope.fork();
  if (qualifiers.includes("D")) scope.options.add("dotglob");
  const [, sign] = /^[ND]*([./])[^,]*$/.exec(qualifiers) ?? [];
  const paths = matchPaths(glob, { ...place, scope }, true);
  return paths.filter((path) => !sign || kindAt(place, path, false) === (sign === "." ? "file" : "directory"));
}

/** `recursive` lets `**` cross directories. */
export function matchPaths(marked: string, place: Place, recursive: boolean): string[] {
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
      }
      if (last) paths = paths.flatMap((path) => children(path, "*", place));
      continue;
    }
    paths = paths.flatMap((path) => (isGlob(segment) ? children(path, segment, place) : path + unmark(segment)));
    if (!last) paths = paths.map((path) => `${path}/`).filter((path) => kindAt(place, path, true) === "directory");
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
