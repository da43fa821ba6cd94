import { basename, relative } from "node:path";
import { type Call, lines, type Outcome, opaque, SILENT, type Table, terminated } from "../call.ts";
import { beneath, kindAt, listed, read } from "../files.ts";
import { projectFiles } from "../git/project-files.ts";
import { Options } from "../options.ts";
import { matchesRule, posixRegExp } from "../pattern.ts";
import { isKnown, lazy, UNKNOWN } from "../unknown.ts";

const SHARED =
  "l|files-with-matches i|ignore-case v|invert-match F|fixed-strings w|word-regexp x|line-regexp q|quiet e|regexp= color=?";
const GREP = `${SHARED} r|R|recursive L|files-without-match E|P|extended-regexp Z|null s I include= exclude= exclude-dir=`;
const RIPGREP = `${SHARED} 0|null g|glob= files files-without-match hidden`;

export const GREPS: Table = {
  grep: (call) => search(call, () => new Options(call.args, GREP)),
  egrep: (call) => search(call, () => new Options(["-E", ...call.args], GREP)),
  fgrep: (call) => search(call, () => new Options(["-F", ...call.args], GREP)),
  rg: (call) =>
    call.args.some((arg) => /^--pre(=|$)/.test(arg))
      ? opaque(call)
      : search(call, () => new Options(call.args, RIPGREP)),
};

function search(call: Call, readOptions: () => Options): Outcome {
  const out = lazy(() => matches(call, readOptions()) ?? UNKNOWN);
  if (!call.world.settled || !readOptions().has("quiet")) return { out };
  return { ...SILENT, ok: isKnown(out()) ? out() !== "" : undefined };
}

function matches(call: Call, options: Options): string | undefined {
  if (call.world.blind || !options.understood || !call.args.every(isKnown)) return undefined;
  const ripgrep = basename(call.program) === "rg";
  const words = [...options.operands];
  const patterns = options.has("regexp", "files") ? options.values("regexp") : words.splice(0, 1);
  const matcher = matcherOf(patterns, options, ripgrep);
  const listing = options.has("files-with-matches", "files-without-match", "files");
  if (!matcher) return undefined;
  const matching = (word: string): string[] | undefined => {
    const text = read(call, word);
    return isKnown(text) ? lines(text).filter((line) => matcher.test(line) !== options.has("invert-match")) : undefined;
  };
  if (!listing) {
    const [word = "-"] = words;
    const found = words.length > 1 || options.has("recursive") ? undefined : matching(word);
    return found && terminated(found);
  }
  const found: string[] = [];
  for (const file of searched(call, options, words, ripgrep) ?? [UNKNOWN]) {
    const count = options.has("files") && isKnown(file) ? 1 : matching(file)?.length;
    if (count === undefined) return undefined;
    if (count > 0 !== options.has("files-without-match")) found.push(file);
  }
  return terminated(listed(call, found), options.has("null") ? "\0" : "\n");
}

function matcherOf(patterns: string[], options: Options, ripgrep: boolean): RegExp | undefined {
  const fixed = options.has("fixed-strings");
  const extended = ripgrep || fixed || options.has("extended-regexp");
  const [open, or, close] = extended ? ["(", "|", ")"] : ["\\(", "\\|", "\\)"];
  const choices = patterns.flatMap((pattern) => pattern.split("\n"));
  let source = open + choices.map((pattern) => (fixed ? RegExp.escape(pattern) : pattern)).join(or) + close;
  if (options.has("word-regexp")) source = `\\b${source}\\b`;
  if (options.has("line-regexp")) source = `^${source}$`;
  return posixRegExp(source, extended, options.has("ignore-case") ? "i" : "");
}

/** The files that are searched, as the program would print them. */
function searched(call: Call, options: Options, words: string[], ripgrep: boolean): string[] | undefined {
  const { world, scope } = call;
  const recursive = ripgrep || options.has("recursive");
  if (words.length === 0 && !recursive) return undefined;
  const globs = options.values("glob");
  const included = [...options.values("include"), ...globs.filter((glob) => !glob.startsWith("!"))];
  const excluded = [
    ...options.values("exclude"),
    ...options.values("exclude-dir"),
    ...globs.flatMap((glob) => (glob.startsWith("!") ? glob.slice(1) : [])),
    ...(ripgrep && !options.has("hidden") ? [".*"] : []),
  ];
  // Ripgrep's globs have braces, which these rules do not.
  if (globs.some((glob) => glob.includes("{"))) return undefined;
  const files = (words.length > 0 ? words : [""]).flatMap((word) => {
    const root = world.disk.resolve(scope.cwd, word || ".", true);
    if (root === undefined) return UNKNOWN;
    if (kindAt(call, root, true) !== "directory") return kindAt(call, root, true) === "missing" ? [] : word;
    if (!recursive) return [];
    const skip = (path: string): boolean => matchesRule(relative(root, path), excluded);
    const all = ripgrep ? projectFiles(world, root)?.filter((path) => !skip(path)) : world.disk.filesUnder(root, skip);
    const plain = all?.filter((path) => world.disk.kind(path) === "file");
    return plain?.map((path) => beneath(word, relative(root, path))) ?? UNKNOWN;
  });
  return files.filter(
    (file) => !isKnown(file) || included.length === 0 || matchesRule(file.replace(/^\.\//, ""), included),
  );
}
