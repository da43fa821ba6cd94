import { type Outcome, opaque, type Program, type ProgramCall, SILENT, type Table, UNSEEN } from "../call.ts";
import { listed, mayExist, open, put, remove, target, targets, type WriteManner, write } from "../files.ts";
import { Options } from "../options.ts";
import { matchPaths } from "../shell/glob.ts";
import { lazy } from "../unknown.ts";

const KEEPS_CONTENTS: WriteManner = { how: "append", apply: (before) => before };

export const FILE_TOOLS: Table = {
  rm: (call) => {
    const options = new Options(call.args, "r|R|recursive f|force d|dir");
    return removeAll(call, options, options.has("recursive"));
  },
  unlink: (call) => removeAll(call, new Options(call.args, ""), false),
  "rimraf del-cli trash trash-cli trash-put": (call) => removeAll(call, new Options(call.args, ""), true),
  // zsh's mass rename. Its pattern is a glob with groups.
  zmv: (call) => {
    const options = new Options(call.args, "n C L");
    if (options.has("n")) return UNSEEN;
    const glob = (options.operands[0] ?? "").replace(/\(([^()|]*)\)/g, "$1").replaceAll("(", "@(");
    const moved = options.has("C", "L") || call.simulation.textOnly ? [] : listed(call, matchPaths(glob, call, true));
    for (const file of targets(call, moved, false)) remove(call, file);
    return opaque(call);
  },
  // An empty directory is nobody's work.
  rmdir: ({ simulation }) => {
    simulation.mayWrite();
    return SILENT;
  },
  mkdir: (call) => {
    for (const { path, kind } of targets(call, new Options(call.args, "m|mode=").operands, true)) {
      if (kind === "missing") call.simulation.disk.put(path, { kind: "directory" });
    }
    return SILENT;
  },
  touch: (call) => {
    const options = new Options(call.args, "c|no-create d|date= r|reference= t=");
    for (const file of targets(call, options.operands, true)) {
      if (file.kind === "missing" && !options.has("no-create")) put(call, file, { kind: "file", contents: () => "" });
    }
    return SILENT;
  },
  chmod: (call) => {
    // A mode such as `-x` is no option, so the first word is the mode whatever it looks like.
    const [, ...words] = call.args.filter((arg) => !/^(-[cfv]+|--)$/.test(arg));
    if (call.args.some((arg) => /^(-[cfv]*R|--\w)/.test(arg))) return opaque(call);
    for (const { path, kind, sweep } of targets(call, words, true)) {
      if (kind === "file") call.simulation.record({ kind: "write", path, tree: false, sweep, ...KEEPS_CONTENTS });
    }
    return SILENT;
  },
  truncate: (call) => overwriteAll(call, new Options(call.args, "s|size= r|reference= c|no-create")),
  shred: (call) => {
    const options = new Options(call.args, "n|iterations= s|size= u remove=? random-source=");
    overwriteAll(call, options);
    if (options.has("u", "remove")) for (const file of targets(call, options.operands, false)) remove(call, file);
    return SILENT;
  },
  "tee sponge": (call) => {
    const options = new Options(call.args, "a|append");
    const out = lazy(() => call.stdin.drain());
    for (const word of options.operands) open(call, word, options.has("append"))(out);
    return { out };
  },
  dd: (call) => {
    const output = call.args.findLast((arg) => arg.startsWith("of="));
    if (output !== undefined) write(call, output.slice("of=".length));
    return UNSEEN;
  },
  gzip: compressor(".gz"),
  bzip2: compressor(".bz2"),
  xz: compressor(".xz"),
  zstd: compressor(".zst", "--keep"),
  gunzip: compressor(".gz", "--decompress"),
  bunzip2: compressor(".bz2", "--decompress"),
  unxz: compressor(".xz", "--decompress"),
};

function removeAll(call: ProgramCall, options: Options, recursive: boolean): Outcome {
  // `rm` will not remove `.` or `..`.
  const words = options.operands.filter((word) => !/(^|\/)\.\.?\/*$/.test(word));
  for (const file of targets(call, words, false)) {
    if (recursive || file.kind !== "directory") remove(call, file);
  }
  return SILENT;
}

function overwriteAll(call: ProgramCall, options: Options): Outcome {
  for (const file of targets(call, options.operands, true)) {
    if (mayExist(call, file) || !options.has("no-create")) put(call, file);
  }
  return SILENT;
}

/** A program that replaces each file by one with a suffix, or the other way round. */
function compressor(usualSuffix: string, ...implied: string[]): Program {
  return (call) => {
    const spec =
      "c|to-stdout|stdout d|uncompress|decompress k|keep rm t|test l|list f|force r|recursive S|suffix= T= o=";
    const options = new Options([...implied, ...call.args], spec);
    if (options.has("stdout", "test", "list")) return UNSEEN;
    const { disk } = call.simulation;
    const suffix = options.value("suffix") ?? usualSuffix;
    const files = targets(
      call,
      options.operands.filter((word) => word !== "-"),
      false,
    ).flatMap((file) => {
      if (file.kind !== "directory" || !options.has("recursive")) return file;
      return disk.filesUnder(file.path).map((path) => ({ path, kind: disk.kind(path), sweep: true }));
    });
    for (const file of files) {
      const expands = options.has("decompress");
      if (!mayExist(call, file) || file.kind === "directory" || file.kind === "link") continue;
      if (file.path.endsWith(suffix) !== expands) continue;
      const name = options.value("o") ?? (expands ? file.path.slice(0, -suffix.length) : file.path + suffix);
      const result = target(call, name, false);
      if (!result || (result.kind !== "missing" && !options.has("force"))) continue;
      put(call, { ...result, sweep: file.sweep });
      if (options.has("rm") || !options.has("keep")) remove(call, file);
    }
    return UNSEEN;
  };
}
