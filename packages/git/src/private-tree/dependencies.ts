import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { statOf } from "../files.ts";
import { Repository } from "../repository.ts";
import type { Selection } from "../selection.ts";
import { isInside, parentsOf } from "./paths.ts";
import type { Origin } from "./repository.ts";

const INSTALLED = /(^|\/)node_modules(\/|$)/;
const ENV_FILE = /^\.env(\..+|rc)?$/;

/** What git does not track and a command needs: packages, virtual environments, `.env` files and what `link` names. */
export function findDependencies(
  origin: Origin,
  selection: Selection,
  link: readonly string[],
  prefix: string,
): string[] {
  const { root, hooksFolder } = origin;
  const globs = link.map((glob) =>
    anchored(glob)
      .split("/")
      .map((part) => (part === "**" ? part : new Bun.Glob(part))),
  );
  const selected = new Set(selection.files.flatMap(({ path }) => [path, ...parentsOf(path)]));
  const isFolder = (path: string): boolean => statOf(join(root, path))?.isDirectory() === true;
  const found: string[] = [];

  // Git lists an untracked folder as one entry, so each turn goes one level down in those that may hold something.
  const listed = new Repository(root)
    .require(["ls-files", "--others", "--directory", "-z"])
    .stdout.split("\0")
    .filter(Boolean);
  const outermost = new Set(listed.map((path) => path.replace(/\/$/, "")));
  for (let level = [...outermost]; level.length > 0; ) {
    const ignored = ignoredAmong(root, level);
    const isNeeded = (path: string): boolean =>
      INSTALLED.test(path) ||
      existsSync(join(root, path, "pyvenv.cfg")) ||
      (ignored.has(path) && ENV_FILE.test(basename(path))) ||
      (ignored.has(path) && hooksFolder !== undefined && isInside(path, hooksFolder)) ||
      globs.some((glob) => match(glob, (prefix + path).split("/")) === "whole");
    const mayHold = (path: string): boolean =>
      !ignored.has(path) ||
      selected.has(path) ||
      isInside(hooksFolder ?? "", path) ||
      globs.some((glob) => match(glob, (prefix + path).split("/")) === "start");

    // A new folder with files that are not selected is someone else's work, and is not in the tree at all.
    const isOthers = new Set(
      level.filter((path) => !ignored.has(path) && !outermost.has(path) && !isFolder(path)).map(dirname),
    );
    const { needed = [], rest = [] } = Object.groupBy(level, (path) => (isNeeded(path) ? "needed" : "rest"));
    found.push(...needed.filter((path) => selected.has(dirname(path)) || !isOthers.has(dirname(path))));
    level = rest
      .filter((path) => isFolder(path) && mayHold(path) && !existsSync(join(root, path, ".git")))
      .flatMap((path) => readdirSync(join(root, path)).map((name) => `${path}/${name}`));
  }
  return withoutCommitted(root, selection.head, found).filter((path) => !selected.has(path));
}

/** One without a slash matches in any folder. A folder is linked with all that is in it. */
function anchored(glob: string): string {
  const bare = glob.replace(/\/(\*\*)?$/, "");
  return glob.replace(/\/$/, "").includes("/") ? bare.replace(/^\.?\//, "") : `**/${bare}`;
}

/** Whether the glob matches the path, or might match something beneath it. */
function match([part, ...parts]: (Bun.Glob | "**")[], names: string[]): "whole" | "start" | undefined {
  const [name, ...rest] = names;
  if (part === undefined) return "whole";
  if (name === undefined) return "start";
  if (part !== "**") return part.match(name) ? match(parts, rest) : undefined;
  return match(parts, names) === "whole" ? "whole" : match([part, ...parts], rest);
}

function ignoredAmong(root: string, paths: string[]): Set<string> {
  const input = paths.map((path) => `./${path}\0`).join("");
  const { stdout } = new Repository(root).run(["check-ignore", "--no-index", "-z", "--stdin"], { input });
  return new Set(stdout.split("\0").map((path) => path.slice(2)));
}

/** A file that someone has taken out of the index is untracked in the checkout, and still a source in HEAD. */
function withoutCommitted(root: string, head: string | undefined, paths: string[]): string[] {
  if (!head || paths.length === 0) return paths;
  const input = paths.map((path) => `${head}:${path.replaceAll("\n", "?")}\n`).join("");
  const answers = new Repository(root).require(["cat-file", "--batch-check"], { input }).stdout.split("\n");
  return paths.filter((_, at) => answers[at]?.endsWith(" missing"));
}
