import { basename, dirname, join } from "node:path";
import { type Outcome, type Place, type ProgramCall, SILENT, type Table } from "../call.ts";
import { alternatives } from "../candidates.ts";
import {
  beneath,
  isWithin,
  kindAt,
  mayExist,
  put,
  remove,
  type Target,
  target,
  type WriteManner,
  writing,
} from "../files.ts";
import { Options } from "../options.ts";

const SHARED = "t|target-directory= T|no-target-directory S|suffix= f|force n|no-clobber u update=? i|interactive";

export const COPIERS: Table = { cp, mv, ln, install };

interface Transfer {
  /** The source as it was written, and the path that it goes to. */
  word: string;
  source: Target;
  destination: string;
}

/** Pairs each source with where it goes: into the last operand if that is a directory, or else onto it. */
export function transfers(place: Place, options: Options, follow: boolean): Transfer[] {
  const words = [...options.operands];
  const last = options.value("target-directory") ?? words.pop() ?? "";
  const sources = words.flatMap((word) => alternatives(place, word));
  return alternatives(place, last).flatMap((destination) =>
    transfersTo(place, options, destination === last ? sources : words, destination, follow),
  );
}

function transfersTo(place: Place, options: Options, words: string[], last: string, follow: boolean): Transfer[] {
  place.simulation.mayWrite();
  const kind = kindAt(place, last, !options.has("no-dereference-target"));
  // A destination that we cannot see is taken to be the directory that it would have to be.
  const mustBeDirectory = options.operands.length > 2 || options.has("target-directory");
  const unseen = kind === undefined || (kind === "missing" && (!place.simulation.diskIsKnown || options.has("D")));
  const into = !options.has("no-target-directory") && (kind === "directory" || (mustBeDirectory && unseen));
  if (mustBeDirectory && !into) return [];
  return words.flatMap((word) => {
    const source = target(place, word, follow);
    const name = options.has("parents") ? word : basename(word);
    const destination = into ? beneath(last, name) : last;
    if (!into && last.endsWith("/") && !unseen && source?.kind !== "directory") return [];
    // An unknown source still overwrites a known file.
    return { word, source: source ?? { path: "/dev/stdin", kind: "device", sweep: false }, destination };
  });
}

function cp(call: ProgramCall): Outcome {
  const spec = `${SHARED} r|R|recursive a|archive parents remove-destination P|d|no-dereference L|dereference`;
  const options = new Options(call.args, spec);
  const recursive = options.has("recursive", "archive");
  const follow = options.has("dereference") || !(recursive || options.has("no-dereference"));
  for (const { source, destination } of transfers(call, options, follow)) {
    if (source.kind === "directory" && !recursive) continue;
    const replacesLink = source.kind === "link" || options.has("remove-destination");
    const to = target(call, destination, !replacesLink);
    if (to) copy(call, source, to, (from, onto) => overwrites(call, options, from, onto));
  }
  return SILENT;
}

/** Copies a file, or merges a directory into another, file by file. */
export function copy(place: Place, source: Target, to: Target, accepts: (from: Target, to: Target) => boolean): void {
  const { disk } = place.simulation;
  if (!mayExist(place, source) || isWithin(to.path, source.path) || !accepts(source, to)) return;
  if (source.kind !== "directory" || to.kind === "missing") {
    const node = source.kind === "missing" ? undefined : disk.copy(source.path);
    put(
      place,
      { ...to, sweep: to.sweep || (source.sweep && basename(source.path) === basename(to.path)) },
      node,
      contentOf(place, source, to),
    );
  } else if (to.kind === "directory") {
    const child = (directory: Target, name: string): Target => {
      const path = join(directory.path, name);
      return { path, kind: disk.kind(path), sweep: true };
    };
    // A sparse listing of the source may lack a file that matters where it arrives.
    for (const name of new Set([...disk.list(source.path), ...disk.list(to.path)])) {
      const from = child(source, name);
      if (from.kind !== "missing") copy(place, from, child(to, name), accepts);
    }
  }
}

/** What one file puts over another. */
function contentOf({ simulation }: Place, source: Target, to: Target): WriteManner {
  return source.kind === "file" && to.kind === "file" ? { apply: writing(simulation.disk.read(source.path)) } : {};
}

function overwrites({ simulation }: Place, options: Options, source: Target, to: Target): boolean {
  if (to.kind === "missing" || to.kind === "directory") return true;
  if (options.has("no-clobber") || options.value("update")?.startsWith("none")) return false;
  if (!options.has("u", "update") || options.value("update") === "all") return true;
  const [from, onto] = [source, to].map(({ path }) => simulation.disk.stats(path)?.mtimeMs ?? Infinity);
  return (from ?? 0) > (onto ?? 0);
}

function mv(call: ProgramCall): Outcome {
  const options = new Options(call.args, SHARED);
  for (const { source, destination } of transfers(call, options, false)) {
    const to = target(call, destination, false);
    if (!to || overwrites(call, options, source, to)) move(call, source, to);
  }
  return SILENT;
}

/** Renames, unless the system would refuse. The source goes even when we cannot tell where to. */
export function move(place: Place, source: Target, to: Target | undefined): void {
  const { disk } = place.simulation;
  if (!mayExist(place, source)) return;
  if (to) {
    const isDirectory = source.kind === "directory";
    const blocked =
      to.kind === "directory" ? !isDirectory || disk.list(to.path).length > 0 : isDirectory && to.kind !== "missing";
    const nowhere = place.simulation.diskIsKnown && disk.kind(dirname(to.path)) === "missing";
    if (blocked || nowhere || isWithin(to.path, source.path)) return;
    const node = source.kind === "missing" ? undefined : disk.copy(source.path);
    put(place, to.kind === "directory" ? { ...to, kind: "missing" } : to, node, contentOf(place, source, to));
  }
  remove(place, source);
}

function ln(call: ProgramCall): Outcome {
  const spec =
    "t|target-directory= T|no-target-directory S|suffix= f|force s|symbolic b backup=? r|relative n|no-dereference|no-dereference-target";
  const given = new Options(call.args, spec);
  const options =
    given.operands.length === 1 && !given.has("target-directory") ? new Options([...call.args, "."], spec) : given;
  for (const { word, source, destination } of transfers(call, options, false)) {
    const link = target(call, destination, false);
    if (!link || (link.kind !== "missing" && !options.has("force", "b", "backup"))) continue;
    const pointsTo = options.has("relative") ? source.path : word;
    if (options.has("symbolic")) put(call, link, { kind: "link", contents: () => pointsTo });
    else if (mayExist(call, source) && source.path !== link.path) put(call, link);
  }
  return SILENT;
}

function install(call: ProgramCall): Outcome {
  const options = new Options(call.args, `${SHARED} d|directory m|mode= o|owner= g|group= D`);
  if (options.has("directory")) return call.run(["mkdir", "--", ...options.operands]);
  for (const { source, destination } of transfers(call, options, true)) {
    const to = target(call, destination, false);
    if (to && source.kind !== "directory") copy(call, source, to, () => true);
  }
  return SILENT;
}
