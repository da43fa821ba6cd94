import { basename, relative } from "node:path";
import { type Outcome, opaque, type ProgramCall, UNSEEN } from "../call.ts";
import { beneath, isWithin, kindAt, remove, type Target, target } from "../files.ts";
import { Options } from "../options.ts";
import { ruleMatcher } from "../pattern.ts";
import { copy } from "./copy.ts";

/** With any other option, such as a filter, there is no telling which files are reached. */
const MODELLED = `a|archive r|recursive n|dry-run exclude= ignore-existing existing remove-source-files
  del|delete-before|delete-during|delete-after|delete-delay|delete delete-excluded e|rsh= v|verbose q|quiet z|compress
  h|human-readable P progress partial stats info= c|checksum I|ignore-times i|itemize-changes l|links p|perms t|times
  g|group o|owner D H A X W inplace force mkpath`;

export function rsync(call: ProgramCall): Outcome {
  const options = new Options(call.args, MODELLED);
  const words = options.operands.slice(0, -1);
  const last = options.operands.at(-1) ?? "";
  if (options.has("dry-run") || words.length === 0) return UNSEEN;
  if (!options.understood || options.operands.some((word) => /^[^/]*:/.test(word))) return opaque(call);
  const { disk } = call.simulation;
  const sources: ((arrival: string) => string | undefined)[] = [];
  const removed = new Set<string>();
  const mirrors: Target[] = [];
  const root = target(call, last, true);
  if (!root) return UNSEEN;
  const matchesExclude = ruleMatcher(options.values("exclude"));
  const excluded = (path: string): boolean => path !== root.path && matchesExclude(relative(root.path, path));
  for (const word of words) {
    const source = target(call, word, false);
    const isDirectory = source?.kind === "directory";
    if (!source) return UNSEEN;
    if (isDirectory && !options.has("archive", "recursive")) continue;
    const into = isDirectory || words.length > 1 || last.endsWith("/") || kindAt(call, last, true) === "directory";
    // A trailing slash stands for the directory's contents.
    const to = target(call, into && !word.endsWith("/") ? beneath(last, basename(word)) : last, isDirectory);
    if (!to) continue;
    if (isDirectory && to.kind === "directory") mirrors.push(to);
    const sent = isDirectory ? disk.filesUnder(source.path) : [source.path];
    const arrival = (path: string): string => to.path + path.slice(source.path.length);
    sources.push((path) => (isWithin(path, to.path) ? source.path + path.slice(to.path.length) : undefined));
    copy(call, source, to, (from, onto) => !excluded(onto.path) && differs(call, options, from, onto));
    for (const path of options.has("remove-source-files") ? sent : []) {
      removed.add(path);
      if (!excluded(arrival(path))) remove(call, { path, kind: disk.kind(path), sweep: isDirectory || source.sweep });
    }
  }
  if (!options.has("delete", "delete-excluded")) return UNSEEN;
  const isSent = (path: string): boolean =>
    sources.some((sourceOf) => {
      const source = sourceOf(path);
      return source !== undefined && (disk.kind(source) !== "missing" || removed.has(source));
    });
  for (const path of mirrors.flatMap((mirror) => disk.filesUnder(mirror.path))) {
    const goes = excluded(path) ? options.has("delete-excluded") : !isSent(path);
    if (goes) remove(call, { path, kind: disk.kind(path), sweep: true });
  }
  return UNSEEN;
}

function differs({ simulation }: ProgramCall, options: Options, from: Target, onto: Target): boolean {
  if (onto.kind === "missing") return !options.has("existing");
  if (onto.kind === "directory") return true;
  if (options.has("ignore-existing")) return false;
  const [old, fresh] = [onto, from].map(({ path }) => simulation.disk.stats(path));
  return (
    !old ||
    !fresh ||
    old.size !== fresh.size ||
    old.mtimeMs !== fresh.mtimeMs ||
    options.has("checksum", "ignore-times")
  );
}
